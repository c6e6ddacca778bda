"""Check that this machine gives right results, and say what to do where it does not."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 on a wrong result. A missing extra is no failure."
    parser.add_argument(
        "--download",
        action="store_true",
        help="also fetch the weights of tabpfn_v2 and tabicl; otherwise no network is used",
    )
    parser.add_argument(
        "--estimate",
        action="store_true",
        help="also estimate the GPU's hours and memory for the paper preset, which takes minutes",
    )


def execute(arguments: argparse.Namespace) -> int:
    from tabsym.doctor.examination import examine

    return 0 if examine(download=arguments.download, estimate=arguments.estimate) else 1
