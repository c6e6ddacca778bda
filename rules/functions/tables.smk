# The paths of a study's tables, and the jobs that its scores wait for.

DERIVED = {study: [] for study in STUDIES}  # the names of the tables that its statistics write
STATISTICS = {study: [] for study in STUDIES}  # and their functions, for `verify`


def measured_names(study):
    return ["scores", *COMMON_TABLES, *STUDIES[study].own_tables()]


def tables(study, *names):
    is_measured = measured_names(study).__contains__
    return [table_of(RUN.measured if is_measured(name) else OUT, study, name) for name in names]


def measured(study):
    """They are replaced and not deleted first, so that a run which is killed loses no scores."""
    return [update(path) for path in tables(study, *measured_names(study))]


def reads(study, *names):
    """Every step also reads the table of models."""
    return [*tables(study, *names, "models"), OUT / "settings/statistics.json"]


def writes(study, *names):
    DERIVED[study] += names
    return tables(study, *names)


def statistic(study, name, module="statistics"):
    STATISTICS[study].append(f"{study}.{module}:{name}")
    return [study, STATISTICS[study][-1]]


def every_table(study):
    return tables(study, *measured_names(study), *DERIVED[study])


def is_computed(study):
    if STARTED.names_part_of(study) and RUN.wanted:
        RUN.wanted.add(study)
    return RUN.is_computed(study)


def results_of(study):
    """Return the files of the study's jobs, unless it is taken as it is stored."""

    @explained
    def jobs(wildcards):
        return RUN.plan(study).inputs() if is_computed(study) else []

    @explained
    def once_the_tables_are_known(wildcards):
        if not is_computed(study):
            return []
        if RUN.plan(study).loan and study not in COMPARED:
            if not all(path.exists() for path in RUN.plan(study).tables.values()):
                stamps.comparison(study).unlink(missing_ok=True)
                checkpoints.compare_tables.get(study=study)
            RUN.plan_again(study)
            COMPARED.add(study)
        plan = RUN.plan(study)
        is_current = stamps.are_current(tables(study, *measured_names(study)), plan.record["plan"])
        if STARTED.is_main and not is_current:
            RUN.check_before_computing(study)
        return [*plan.inputs(), stamps.stamp(tables(study, "scores")[0], is_current)]

    return [jobs, once_the_tables_are_known]


COMPARED = set()  # the studies whose tables are known to be the baselines' or not


def plan_of_scores(study):
    return plan_for(lambda output: RUN.scores_job(study))
