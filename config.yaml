# The settings of a run. These values are those of `standard`, and a preset lists what it changes.
# Your own changes come last and win:
#
#   ./run --config preset=standard tasks=credit,pol
#   ./run --configfile my.yaml          (my.yaml holds only the keys that you change)
#
# They may also change the `definitions` of models, their `recipes` and the `presets`, whose
# defaults are in workflow_scripts/tabsym/defaults.

preset: quick # quick, standard, gpu or paper
results: null # the output folder; null is results/<preset>
data_dir: null # a folder of <OpenML data id>.parquet, used instead of the network
cached: false # true computes nothing, and redraws from the tables in `results`
out: null # where a cached redraw writes; null is `results`
baselines: null # `reference` or a results folder, whose scores are borrowed instead of computed
mark_borrowed: true # false where `baselines` is an earlier run of the same work, as for `reference`
verify_seed: 0 # chooses the scores that the target `verify` recomputes

# Narrowing a run. Lists may be written with commas: models=mlp,xgboost
models: null # each runs in every study that can take it; null is each study's own list
skip_models: []
tasks: null # names or OpenML data ids; null is every task of each study
suite: null # an OpenML suite id, as in 337: its classification tasks replace those of each study

# How much work one job takes on. The numbers do not depend on these two.
draws_per_job: 11
splits_per_job: 16

# Recipes whose checkpoints are taken from the package instead of being trained.
published: [transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn]
retrain_for_snapshots: false # true trains the start of a published recipe again, for its snapshots
pretraining_seeds: 1 # each recipe that is not `published` is trained this often
# Whether to refuse a run that would pretrain without a GPU. null refuses a recipe that would take
# a CPU over 8 hours.
require_cuda: null
# More models whose evaluations ask for a GPU. Those of the released TabPFN v2 and TabICL, and of
# networks of over 10 million parameters, always do.
gpu_models: []
pretraining_threads: 1 # more is faster, but changes the rounding and with it the weights
prior_workers: 0 # processes that sample the prior ahead, so that a GPU need not wait for it

openml:
  server: null # without a password or key; null is the openml library's own setting
  answer_seconds: 40 # the wait for the server's first answer
  download_seconds: 600 # the wait for one table

slurm: # for --profile profiles/slurm; null leaves the choice to the cluster
  account: null
  partition: null
  gpu_partition: null # for jobs that ask for a GPU; null is `partition`
  gpu_model: null # as in a100 or a100-80gb; only for jobs that ask for a GPU
  has_gpus: true # false asks for none
  max_minutes: 1440 # no job asks for more time than this

figures:
  width: 7.0 # inches; a journal's column is about 3.3
  models: null # those shown; null is each network's largest size, and no controls
  more_models: [] # shown beside those, as is any that `models` names above
  skip_models: []
  labels: {} # by model, as in {xgboost: Boosted trees}; mathematics goes in \( and \)
  stamp: true # names tabsym and the preset below each figure and in each table's caption

# Your own tables, which join the rotation, sequence and audit studies. See docs/your-own.md.
#   churn: {path: churn.csv, target: churned}
#   adult: {openml: 1590}
tables: {}

# Your own models go under `definitions`, and join the same three studies.
#   forest: {kind: imported, path: "sklearn.ensemble:RandomForestClassifier", parameters: {}}

rotation:
  tasks: &study_337 # the paper's nine
    [credit, electricity, pol, house_16H, MagicTelescope, bank-marketing, eye_movements,
     Diabetes130US, Bioresponse]
  models:
    [mlp, xgboost, ft_row_affine, tabpfn_v2, column_pfn, scalar_pfn, gram_pfn, tabpfn_v2_small,
     tabicl_small, rank_pfn, xgboost_tuned]
  draws: 10 # rotations, besides the identity
  seeds: [0]
  crossed_seeds: [1, 2] # more, for models with sub-contexts: they split the variance three ways
  subcontext_seed: 0 # the first entry of the paper's seed sequence
  sweep: [1, 2, 5, 10, 20, 50] # numbers of sub-contexts at which the running average is kept
  split:
    context_share: 0.7
    stratified: true
    max_context_rows: 10000
    max_query_rows: 10000
    scaling: zscore # or none; or quantile: Grinsztajn et al.'s transform to a normal distribution

confirmatory: # its cells use the draws, seeds and split of `rotation`
  tasks:
    [breast-w, diabetes, pc4, pc3, kc2, pc1, banknote-authentication,
     blood-transfusion-service-center, qsar-biodeg, climate-model-simulation-crashes, california,
     heloc, default-of-credit-card-clients]
  models: &both_groups [mlp, xgboost, ft_row_affine, column_pfn, scalar_pfn]

scale: # a control: the cells of `rotation` on raw columns, and on z-scores times 0.2 and 5
  tasks: # the paper's nine, and those of `confirmatory`
    [credit, electricity, pol, house_16H, MagicTelescope, bank-marketing, eye_movements,
     Diabetes130US, Bioresponse, breast-w, diabetes, pc4, pc3, kc2, pc1, banknote-authentication,
     blood-transfusion-service-center, qsar-biodeg, climate-model-simulation-crashes, california,
     heloc, default-of-credit-card-clients]
  models: *both_groups

sequence:
  tasks: &cc18 # the paper's 30 from CC-18, by data id
    [11, 14, 15, 16, 18, 22, 23, 29, 31, 37, 50, 54, 188, 458, 469, 1049, 1050, 1063, 1068, 1462,
     1464, 1480, 1494, 1510, 6332, 23381, 40966, 40975, 40982, 40994]
  models:
    [transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn,
     gram_pfn, logistic, xgboost, transformer_pfn_ensemble, mamba_pfn_joint_ensemble,
     mamba2_pfn_joint_ensemble, hydra_pfn_joint_ensemble, tabpfn_v2_small, tabicl_small, rank_pfn,
     xgboost_tuned, transformer_pfn_untrained, mamba_pfn_joint_untrained,
     mamba2_pfn_joint_untrained, hydra_pfn_joint_untrained]
  splits: 16
  split: &half_split
    context_share: 0.5
    stratified: false
    max_context_rows: 1000
    max_query_rows: 1000
    scaling: zscore
  rcp_models: # these also run with repeated permutations
    [mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint,
     mamba_pfn_joint_causal, mamba2_pfn_joint_causal, hydra_pfn_joint_causal,
     mamba_pfn_joint_small, mamba2_pfn_joint_small, hydra_pfn_joint_small]
  rcp_members: [1, 2, 4, 8, 16]
  untimed: # recipes; these have the mixers of others that are timed
    [transformer_pfn_causal, mamba_pfn_causal, mamba2_pfn_causal, hydra_pfn_causal]
  timing:
    columns: 99
    queries: 32
    min_log2_rows: 5
    max_log2_rows: 20
    repeats: 10
    min_repeats: 3 # a slow size stops repeating here, once it has used `seconds_per_size`
    seconds_per_size: 10
    max_seconds: 60 # one pass that takes longer is recorded as `timeout`
    max_memory_mb: 6144 # a process that grows beyond this is recorded as `out_of_memory`
    threads: 1

prior: # its cells use the draws, seeds and split of `rotation`
  tasks: *study_337
  models:
    [column_pfn_small, scalar_pfn_small, tabpfn_v2, # the pre-registered experiment
     column_pfn, scalar_pfn, column_pfn_start, scalar_pfn_start, # with their recipes' snapshots
     tabpfn_v2_small, tabicl_small,
     transformer_pfn, ft_transformer] # the rows that the paper's Table 1 leaves empty
  experiments: # recipes; each experiment compares its runs at the last step that all of them have
    small: [column_pfn_small, scalar_pfn_small]
    scaled: [column_pfn, scalar_pfn] # the gates judge these
    sweep:
      [column_pfn_rate_1e-4, column_pfn_small, column_pfn_rate_1e-3, column_pfn_rate_3e-3,
       scalar_pfn_rate_1e-4, scalar_pfn_small, scalar_pfn_rate_1e-3, scalar_pfn_rate_3e-3]
    capacity: [column_pfn, column_pfn_large]
  geometries: {small: column_pfn_small, scaled: column_pfn} # the recipes whose priors get floors
  floors: {tasks: 2000, resamples: 200}
  stump_risk:
    {tasks: 1000, features: 10, queries: 64, context_rows: [4, 8, 16, 32, 64, 128, 256, 512, 1024]}
  orbit: {tasks: 64, members: [4, 16, 64]}

ensemble: # is it the ensemble that makes a foundation model look stable under rotation?
  tasks: *study_337
  models: [tabpfn_v2_small, tabicl_small, column_pfn]
  options:
    members: [1, 2, 4, 8]
    draws: 10
    split:
      {context_share: 0.7, stratified: true, max_context_rows: 512, max_query_rows: 1000,
       scaling: zscore}

ordering: # its cells use the splits of `sequence`
  tasks: *cc18
  models:
    [mamba_pfn_joint, mamba_pfn_joint_random, mamba_pfn_joint_class_sorted,
     mamba_pfn_joint_class_interleaved, mamba_pfn_joint_principal_component,
     mamba_pfn_joint_canonical, hydra_pfn_joint, hydra_pfn_joint_random,
     hydra_pfn_joint_class_sorted, hydra_pfn_joint_class_interleaved,
     hydra_pfn_joint_principal_component, hydra_pfn_joint_canonical, hydra_pfn_canonical]
  keys: 3 # of the canonical order

length:
  tasks: [electricity, Diabetes130US, credit]
  models:
    [transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn_joint_long,
     gram_pfn, xgboost]
  options:
    context_rows: [256, 512, 1000, 2000, 4000, 8000, 16000, 32000] # and the whole training split
    splits: 4
    max_seconds: 10 # after a fit and prediction that takes longer, no longer context is tried
    split:
      {context_share: 0.7, stratified: true, max_context_rows: 50000, max_query_rows: 1000,
       scaling: zscore}

audit:
  tasks: [credit, MagicTelescope, diabetes]
  models:
    [logistic, xgboost, mlp, ft_row_affine, tabpfn_v2, column_pfn, scalar_pfn, transformer_pfn,
     mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn, hydra_pfn_canonical,
     gram_pfn, rank_pfn, tabpfn_v2_small, tabicl_small]
  options: {draws: 10, seed: 0, tolerance: 0.0001, max_rows: 700}

validation: # the tables on which `select: validation_auroc` chooses a checkpoint
  tasks: [13, 43, 59, 1498, 40710]
  splits: 8
  split: *half_split
