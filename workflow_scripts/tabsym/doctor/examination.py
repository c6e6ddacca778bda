"""The doctor's checks, in order."""

from itertools import chain

from tabsym.doctor import machine
from tabsym.doctor.checks import Check
from tabsym.doctor.networks import CPU, networks, scan_checks
from tabsym.doctor.speed import cost_of
from tabsym.models.catalogue import Catalogue
from tabsym.wording import counted


def examine(*, download: bool, estimate: bool) -> bool:
    """Print each check as it ends, and say whether none failed."""
    devices, failures = [CPU, *machine.gpus()], 0
    sections = {
        "Installation": chain(machine.installed(), machine.weights(download=download)),
        "Devices": machine.hardware(),
        "Scans, against the plain recurrence": scan_checks(devices),
        "Networks: forward, backward and one optimiser step": networks(
            Catalogue.of_preset("standard"), devices
        ),
    }
    if estimate and len(devices) > 1:
        sections["Pretraining under paper"] = cost_of(Catalogue.of_preset("paper"), devices[1])
    elif estimate:
        sections["Pretraining under paper"] = iter([Check("note", "Estimate", "it needs a GPU.")])
    for title, checks in sections.items():
        print(title)
        for check in checks:
            print(check.text(), flush=True)
            failures += check.status == "FAIL"
        print()
    print(f"{counted(failures, 'check')} failed." if failures else "This machine is sound.")
    return not failures
