# The jobs that compute. The settings decide which there are, and each has a file of its own.


def job_of(wildcards):
    return planned(wildcards)[0]


@explained
def planned(wildcards):
    identifier = wildcards.get("key") or wildcards.name
    if found := RUN.find(identifier, wildcards.get("study")):
        return found
    raise WorkflowError(f"With these settings, no job has {identifier} in its file's name.")


def tables_of_job(wildcards):
    """A computed file's name says what it was made from, so its inputs' times say nothing."""
    return [ancient(path) for path in job_of(wildcards).tables]


def checkpoints_of_job(wildcards):
    return [ancient(path) for path in job_of(wildcards).checkpoints]


# Snakemake reruns no job for a change in a parameter that takes `output`.
def job_command(wildcards, output):
    return f"{PYTHON} -m tabsym.workflow"


def plan_file(wildcards, output):
    return saved_plan(planned(wildcards)[1])


saved_plan = cache(lambda plan: save_jobs(plan.jobs.values()))


def own_plan_file(wildcards, output):
    return save_jobs([job_of(wildcards)])


def plan_for(make_job):
    job = explained(make_job)
    return lambda wildcards, output: save_jobs([job(output)])


def job_command_with_threads(wildcards, output):
    """Snakemake would give the libraries the workers' cores too, which changes the rounding."""
    threads = min(SETTINGS.pretraining_threads, usable_cpus())
    limits = (f"{name}={threads}" for name in server.THREAD_LIMITS)
    return " ".join([*limits, job_command(wildcards, output)])


def resources_of(job=job_of):
    def resource(name):
        return lambda wildcards, attempt: request(job(wildcards), SETTINGS, attempt)[name]

    # Declare only the resources in use: each callable slows the dry run.
    return {name: resource(name) for name in resources_in_use(SETTINGS)}


def environment_of_model(wildcards):
    own = getattr(job_of(wildcards).definition, "conda", None)
    if own and STARTED.is_main and not STARTED.uses_conda:
        sys.exit(f"Error: {wildcards.model} has a conda environment. Run with --sdm conda.")
    return str(Path(own).resolve()) if own and Path(own).exists() else own or ENVIRONMENT


def timing_threads(wildcards):
    """On one machine a timing claims every core, so that no other job disturbs the clock."""
    return SETTINGS.sequence.timing.threads if STARTED.is_on_cluster else workflow.cores


def unfinished_checkpoints():
    """Match every name but a finished checkpoint's. No rule makes that, so nothing deletes it."""
    found = (RESULTS / "checkpoints").glob("*.safetensors")
    kept = (p for p in found if STARTED.is_main and not STARTED.forces("pretrain_network", p))
    return "".join(f"(?!{re.escape(path.name)})" for path in kept) + "[^/]+"
