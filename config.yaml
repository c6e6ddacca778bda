# Every setting of tabsym. The values down to `presets` are those of `standard`; a preset lists
# what it changes. Your own changes come last and win:
#
#   ./run --config preset=standard tasks=credit,pol
#   ./run --configfile my.yaml          (my.yaml holds only the keys that you change)

preset: quick # quick, standard, gpu or paper
results: null # the output folder; null is results/<preset>
data_dir: null # a folder of <OpenML data id>.parquet, used instead of the network
cached: false # true computes nothing, and redraws from the tables in `results`
out: null # where a cached redraw writes; null is `results`
baselines: null # `reference` or a results folder, whose scores are borrowed instead of computed
verify_seed: 0 # chooses the scores that the target `verify` recomputes

# Narrowing a run. Lists may be written with commas: models=mlp,xgboost
models: null # null is every model of each study
skip_models: []
tasks: null # names or OpenML data ids; null is every task of each study
suite: null # an OpenML suite id, as in 337: its classification tasks replace those of each study

# How much work one job takes on. The numbers do not depend on these two.
draws_per_job: 11
splits_per_job: 16

published: [] # recipes whose checkpoints are taken from the package instead of being trained
retrain_for_snapshots: false # true trains the start of a published recipe again, for its snapshots
pretraining_seeds: 1 # each recipe that is not `published` is trained this often
require_cuda: false # true stops a run that would pretrain on a CPU, before its first job
gpu_models: [tabpfn_v2, tabicl] # their jobs ask for gpu=1; other evaluation jobs stay on the CPU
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
  models: null # those shown; null is all. The statistics and findings always cover all
  skip_models: []
  labels: {} # by model, as in {xgboost: Boosted trees}; mathematics goes in \( and \)
  stamp: true # names tabsym and the preset below each figure and in each table's caption

# Your own tables, which join the rotation, sequence and audit studies. See docs/your-own.md.
#   churn: {path: churn.csv, target: churned}
#   adult: {openml: 1590}
tables: {}

rotation:
  tasks: &study_337 # the paper's nine
    [credit, electricity, pol, house_16H, MagicTelescope, bank-marketing, eye_movements,
     Diabetes130US, Bioresponse]
  models:
    [mlp, xgboost, ft_row_affine, tabpfn_v2, column_pfn, scalar_pfn, gram_pfn, tabpfn_v2_small,
     tabicl_small, rank_pfn, xgboost_tuned]
  on_request: # only if `models` names them
    [logistic, ft_transformer, tabicl, transformer_pfn, column_pfn_full, scalar_pfn_full]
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
    scaling: zscore # or quantile: Grinsztajn et al.'s transform to a normal distribution

confirmatory: # its cells use the draws, seeds and split of `rotation`
  tasks:
    [breast-w, diabetes, pc4, pc3, kc2, pc1, banknote-authentication,
     blood-transfusion-service-center, qsar-biodeg, climate-model-simulation-crashes, california,
     heloc, default-of-credit-card-clients]
  models: [mlp, xgboost, ft_row_affine, column_pfn, scalar_pfn]
  on_request: [tabpfn_v2]

sequence:
  tasks: &cc18 # the paper's 30 from CC-18, by data id
    [11, 14, 15, 16, 18, 22, 23, 29, 31, 37, 50, 54, 188, 458, 469, 1049, 1050, 1063, 1068, 1462,
     1464, 1480, 1494, 1510, 6332, 23381, 40966, 40975, 40982, 40994]
  models:
    [transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn_isolated,
     gram_pfn, logistic, xgboost, transformer_pfn_ensemble, mamba_pfn_joint_ensemble,
     mamba2_pfn_joint_ensemble, hydra_pfn_joint_ensemble, tabpfn_v2_small, tabicl_small, rank_pfn,
     xgboost_tuned, transformer_pfn_untrained, mamba_pfn_joint_untrained,
     mamba2_pfn_joint_untrained, hydra_pfn_joint_untrained]
  on_request:
    [mamba_pfn, mamba2_pfn, hydra_pfn, mamba_pfn_ensemble, mamba2_pfn_ensemble, hydra_pfn_ensemble,
     mamba_pfn_isolated, mamba2_pfn_isolated, mlp, ft_row_affine, tabpfn_v2, transformer_pfn_causal,
     mamba_pfn_causal, mamba2_pfn_causal, hydra_pfn_causal, mamba_pfn_joint_causal,
     mamba2_pfn_joint_causal, hydra_pfn_joint_causal, transformer_pfn_causal_ensemble,
     mamba_pfn_joint_causal_ensemble, mamba2_pfn_joint_causal_ensemble,
     hydra_pfn_joint_causal_ensemble, transformer_pfn_causal_untrained,
     mamba_pfn_joint_causal_untrained, mamba2_pfn_joint_causal_untrained,
     hydra_pfn_joint_causal_untrained]
  splits: 16
  split: &half_split
    context_share: 0.5
    stratified: false
    max_context_rows: 1000
    max_query_rows: 1000
    scaling: zscore
  rcp_models: # these also run with repeated permutations
    [mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, mamba_pfn, mamba2_pfn, hydra_pfn,
     mamba_pfn_joint_causal, mamba2_pfn_joint_causal, hydra_pfn_joint_causal]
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
     column_pfn, scalar_pfn, # with the snapshots of their recipes
     tabpfn_v2_small, tabicl_small,
     transformer_pfn, ft_transformer] # the rows that the paper's Table 1 leaves empty
  on_request: [tabicl, column_pfn_full, scalar_pfn_full]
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
  on_request: [tabpfn_v2, tabicl]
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
     hydra_pfn_joint_principal_component, hydra_pfn_joint_canonical, hydra_pfn_invariant]
  on_request:
    [mamba_pfn, mamba_pfn_random, mamba_pfn_class_sorted, mamba_pfn_class_interleaved,
     mamba_pfn_principal_component, mamba_pfn_canonical, hydra_pfn, hydra_pfn_random,
     hydra_pfn_class_sorted, hydra_pfn_class_interleaved, hydra_pfn_principal_component,
     hydra_pfn_canonical]
  keys: 3 # of the canonical order

length:
  tasks: [electricity, Diabetes130US, credit]
  models:
    [transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn_joint_long,
     gram_pfn, xgboost]
  on_request:
    [mamba_pfn, mamba2_pfn, hydra_pfn, hydra_pfn_long, logistic, mlp, hydra_pfn_isolated,
     hydra_pfn_invariant]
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
     mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn_isolated, hydra_pfn_invariant,
     gram_pfn, rank_pfn, tabpfn_v2_small, tabicl_small]
  on_request:
    [mamba_pfn, mamba2_pfn, hydra_pfn, ft_transformer, tabicl, mamba_pfn_isolated,
     mamba2_pfn_isolated]
  options: {draws: 10, seed: 0, tolerance: 0.0001, max_rows: 700}

validation: # the tables on which `select: validation_auroc` chooses a checkpoint
  tasks: [13, 43, 59, 1498, 40710]
  splits: 8
  split: *half_split

# The models. A variant is one more entry; any model may have `subcontexts`, an `ordering` and an
# `ensemble`.
# Your own, as in
#   forest: {kind: imported, path: "sklearn.ensemble:RandomForestClassifier", parameters: {}}
# joins the rotation, sequence and audit studies.
definitions:
  logistic: {kind: logistic, regularisation: 1.0}
  xgboost: {kind: xgboost, trees: 100, learning_rate: 0.1, max_depth: 6}
  xgboost_tuned: {kind: xgboost_tuned, trials: 8, folds: 3, max_trees: 400}
  mlp:
    kind: mlp
    width: 128
    layers: 3
    <<: &early_stopping
      learning_rate: 0.003
      batch_size: 256
      max_epochs: 100
      patience: 6 # epochs without a better validation loss
      validation_share: 0.15 # of the training split
  ft_row_affine:
    {kind: ft_row_affine, tokens: 4, width: 32, heads: 2, layers: 2, <<: *early_stopping}
  ft_transformer:
    {kind: ft_transformer, max_features: 100, width: 32, heads: 2, layers: 2, <<: *early_stopping}
  tabpfn_v2:
    kind: tabpfn_v2
    estimators: 8
    weights: null # the path of tabpfn-v2-classifier.ckpt; null fetches it from huggingface.co
    precision: float32 # or package, which may use 16-bit floats: faster, but queries then interact
  tabicl: {kind: tabicl, estimators: 8, weights: null} # needs the extra of that name
  column_pfn:
    kind: column_pfn
    recipe: column_pfn
    subcontexts: &subcontexts
      members: 50
      <<: &scaled_rows {sizes: [128, 256, 512, 768, 1024], weights: [0.1, 0.2, 0.4, 0.2, 0.1]}
  scalar_pfn: {kind: column_pfn, recipe: scalar_pfn, subcontexts: *subcontexts}
  column_pfn_full: {kind: column_pfn, recipe: column_pfn_full, subcontexts: *subcontexts}
  scalar_pfn_full: {kind: column_pfn, recipe: scalar_pfn_full, subcontexts: *subcontexts}
  column_pfn_small: {kind: column_pfn, recipe: column_pfn_small, subcontexts: *subcontexts}
  scalar_pfn_small: {kind: column_pfn, recipe: scalar_pfn_small, subcontexts: *subcontexts}
  transformer_pfn: &transformer
    {kind: row_pfn, recipe: transformer_pfn, readout: isolated} # equals joint
  mamba_pfn: &mamba {kind: row_pfn, recipe: mamba_pfn, readout: isolated}
  mamba2_pfn: &mamba2 {kind: row_pfn, recipe: mamba2_pfn, readout: isolated}
  hydra_pfn: &hydra {kind: row_pfn, recipe: hydra_pfn, readout: isolated}
  mamba_pfn_isolated: *mamba
  mamba2_pfn_isolated: *mamba2
  hydra_pfn_isolated: *hydra
  transformer_pfn_ensemble: {<<: *transformer, ensemble: 10} # as the state-space paper's code has it
  mamba_pfn_ensemble: {<<: *mamba, ensemble: 10}
  mamba2_pfn_ensemble: {<<: *mamba2, ensemble: 10}
  hydra_pfn_ensemble: {<<: *hydra, ensemble: 10}
  hydra_pfn_long: {<<: *hydra, tail_rows: 384} # clips outliers that only long contexts have
  hydra_pfn_invariant: {<<: *hydra, ordering: canonical}
  mamba_pfn_random: {<<: *mamba, ordering: random}
  mamba_pfn_class_sorted: {<<: *mamba, ordering: class_sorted}
  mamba_pfn_class_interleaved: {<<: *mamba, ordering: class_interleaved}
  mamba_pfn_principal_component: {<<: *mamba, ordering: principal_component}
  mamba_pfn_canonical: {<<: *mamba, ordering: canonical}
  hydra_pfn_random: {<<: *hydra, ordering: random}
  hydra_pfn_class_sorted: {<<: *hydra, ordering: class_sorted}
  hydra_pfn_class_interleaved: {<<: *hydra, ordering: class_interleaved}
  hydra_pfn_principal_component: {<<: *hydra, ordering: principal_component}
  hydra_pfn_canonical: {<<: *hydra, ordering: canonical}
  # The state-space paper's read-out, in which the queries of one call see each other.
  mamba_pfn_joint: &mamba_joint {<<: *mamba, readout: joint}
  mamba2_pfn_joint: &mamba2_joint {<<: *mamba2, readout: joint}
  hydra_pfn_joint: &hydra_joint {<<: *hydra, readout: joint}
  mamba_pfn_joint_ensemble: {<<: *mamba_joint, ensemble: 10}
  mamba2_pfn_joint_ensemble: {<<: *mamba2_joint, ensemble: 10}
  hydra_pfn_joint_ensemble: {<<: *hydra_joint, ensemble: 10}
  hydra_pfn_joint_long: {<<: *hydra_joint, tail_rows: 384}
  mamba_pfn_joint_random: {<<: *mamba_joint, ordering: random}
  mamba_pfn_joint_class_sorted: {<<: *mamba_joint, ordering: class_sorted}
  mamba_pfn_joint_class_interleaved: {<<: *mamba_joint, ordering: class_interleaved}
  mamba_pfn_joint_principal_component: {<<: *mamba_joint, ordering: principal_component}
  mamba_pfn_joint_canonical: {<<: *mamba_joint, ordering: canonical}
  hydra_pfn_joint_random: {<<: *hydra_joint, ordering: random}
  hydra_pfn_joint_class_sorted: {<<: *hydra_joint, ordering: class_sorted}
  hydra_pfn_joint_class_interleaved: {<<: *hydra_joint, ordering: class_interleaved}
  hydra_pfn_joint_principal_component: {<<: *hydra_joint, ordering: principal_component}
  hydra_pfn_joint_canonical: {<<: *hydra_joint, ordering: canonical}
  # Controls: the weights of step 0.
  transformer_pfn_untrained: {<<: *transformer, trained: false}
  mamba_pfn_joint_untrained: {<<: *mamba_joint, trained: false}
  mamba2_pfn_joint_untrained: {<<: *mamba2_joint, trained: false}
  hydra_pfn_joint_untrained: {<<: *hydra_joint, trained: false}
  # The longer recipe, on TabPFN v1's own prior. Each trains for hours, so they run on request.
  transformer_pfn_causal: &transformer_causal {<<: *transformer, recipe: transformer_pfn_causal}
  mamba_pfn_causal: {<<: *mamba, recipe: mamba_pfn_causal}
  mamba2_pfn_causal: {<<: *mamba2, recipe: mamba2_pfn_causal}
  hydra_pfn_causal: {<<: *hydra, recipe: hydra_pfn_causal}
  mamba_pfn_joint_causal: &mamba_causal {<<: *mamba_joint, recipe: mamba_pfn_causal}
  mamba2_pfn_joint_causal: &mamba2_causal {<<: *mamba2_joint, recipe: mamba2_pfn_causal}
  hydra_pfn_joint_causal: &hydra_causal {<<: *hydra_joint, recipe: hydra_pfn_causal}
  transformer_pfn_causal_ensemble: {<<: *transformer_causal, ensemble: 10}
  mamba_pfn_joint_causal_ensemble: {<<: *mamba_causal, ensemble: 10}
  mamba2_pfn_joint_causal_ensemble: {<<: *mamba2_causal, ensemble: 10}
  hydra_pfn_joint_causal_ensemble: {<<: *hydra_causal, ensemble: 10}
  transformer_pfn_causal_untrained: {<<: *transformer_causal, trained: false}
  mamba_pfn_joint_causal_untrained: {<<: *mamba_causal, trained: false}
  mamba2_pfn_joint_causal_untrained: {<<: *mamba2_causal, trained: false}
  hydra_pfn_joint_causal_untrained: {<<: *hydra_causal, trained: false}
  pfn: {kind: pfn, recipe: transformer_pfn} # takes any `checkpoint`, also of your own `network`
  gram_pfn: {kind: gram_pfn, recipe: gram_pfn}
  rank_pfn: {kind: rank_pfn, recipe: rank_pfn}
  # The packages' own networks and classifiers, with small weights that we pretrained.
  tabpfn_v2_small:
    {kind: tabpfn_v2_small, recipe: tabpfn_v2_small, estimators: 8, context_rows: 1000}
  tabicl_small: {kind: tabicl_small, recipe: tabicl_small, estimators: 8, context_rows: 1000}

# Pretraining; see docs/pretraining.md. The fields that do not explain themselves:
#
# prior:
#   rows               a task's number of rows is one of `sizes`, with the chances in `weights`
#   context_shares     the share of those rows that is context is one of these
#   features           a task's number of features is one of these
#   narrowness         above 1, tasks with few features are likelier
#   candidates         tasks drawn for each one; those with the least signal are dropped
#   normalised_share   of tasks whose nodes are z-scored
#   mixed_with         shares of `clusters`, whose classes are clouds, and `rules`, lookup tables
#   cluster_share      of tasks whose classes are clouds; cuts of one number put them in a row
#   tree_share         of tasks whose target is a sum of small trees, so that a forest is of use
#   standardised       z-scores each task on its context, as the evaluator does
# network:
#   basis              ColumnPFN's ramps, which expand a query cell
#   scalar_hidden      makes it the scalar model, whose encoder has this hidden width
#   state              the size of a scan's state
#   recompute          computes each block again in the backward pass, to save memory
#   features_per_group TabPFN's columns that share a token
# trainer:
#   micro_batches      gradient accumulation: the batch is cut into this many parts
#   max_batch_rows     a batch of long tasks has fewer of them, so that it has about this many rows
#   optimiser          adamw, or muon for the weights of linear layers and AdamW for the rest
#   weight_decay       applies to the weights of linear layers
#   schedule           constant or cosine, after a linear warm-up
#   weight_average     the decay of a moving average of the weights, which is evaluated and kept
#   mixed_precision    bfloat16, on a GPU or a CPU that computes in it
#   compile_blocks     torch.compile for each block, scans included
#   store_half         the checkpoint holds 16-bit weights
#   select             keeps the last weights, or the best by held_out_loss or validation_auroc
#   patience           stops after this many evaluations with no better score
recipes:
  column_pfn: &column_recipe
    network: &column_network
      {kind: column, width: 128, heads: 8, layers: 4, basis: 16, readout_width: 48}
    prior: &scaled_prior
      kind: mixture
      rows: *scaled_rows
      context_shares: [0.25, 0.5, 0.75]
      features: [6, 8, 10, 12, 16, 20, 24, 32]
    trainer: &column_trainer
      steps: 20000
      batch_size: 8
      optimiser: adamw
      learning_rate: 0.0003
      evaluate_every: 500
      snapshots: [1, 10, 30, 100, 300, 1000, 3000] # kept as <checkpoint>.step<N>.safetensors
    seed: 0
    held_out_batches: 48 # of 8 tasks each
  scalar_pfn:
    <<: *column_recipe
    network: &scalar_network {<<: *column_network, scalar_hidden: 2048}
  column_pfn_full: &full_column # the paper's steps
    <<: *column_recipe
    trainer:
      <<: *column_trainer
      steps: 100000
      snapshots: [10000, 30000]
  scalar_pfn_full: {<<: *full_column, network: *scalar_network}

  # The rotation paper's appendices C and D.
  column_pfn_small: &small_column
    <<: *column_recipe
    prior: &small_prior
      {kind: mixture, rows: {sizes: [64], weights: [1]}, context_shares: [0.5], features: [10]}
    trainer: &small_trainer {<<: *column_trainer, steps: 50000, snapshots: []}
    held_out_batches: 64
  scalar_pfn_small: &small_scalar {<<: *small_column, network: *scalar_network}
  column_pfn_rate_1e-4:
    {<<: *small_column, trainer: &slow {<<: *small_trainer, steps: 5000, learning_rate: 0.0001}}
  column_pfn_rate_1e-3: {<<: *small_column, trainer: &fast {<<: *slow, learning_rate: 0.001}}
  column_pfn_rate_3e-3: {<<: *small_column, trainer: &fastest {<<: *slow, learning_rate: 0.003}}
  scalar_pfn_rate_1e-4: {<<: *small_scalar, trainer: *slow}
  scalar_pfn_rate_1e-3: {<<: *small_scalar, trainer: *fast}
  scalar_pfn_rate_3e-3: {<<: *small_scalar, trainer: *fastest}
  column_pfn_large:
    <<: *column_recipe
    network: {<<: *column_network, width: 192, layers: 6}
    trainer: {<<: *column_trainer, steps: 5000, batch_size: 4, snapshots: []}

  transformer_pfn: &row_recipe
    network: &row_network
      kind: row
      mixer: attention
      width: 64
      layers: 4
      heads: 2
      feed_forward: 208 # hidden width of the layer after each mixer; 0 leaves it out
      head_hidden: 128
      max_features: 100
      max_classes: 10
      in_context_start: true
    prior: &row_prior
      kind: tabpfn_v1
      max_features: 100
      max_classes: 10
      rows: {sizes: [64, 128, 256, 512], weights: [0.3, 0.42, 0.22, 0.06]}
      context_shares: [0.4, 0.5, 0.6, 0.75]
    trainer: &row_trainer
      steps: 8000
      batch_size: 16
      optimiser: muon
      learning_rate: 0.0025
      weight_decay: 0.1
      clip_norm: 1.0
      warmup_steps: 100
      schedule: cosine
      evaluate_every: 400
      select: validation_auroc
      select_after: 0.85 # share of the steps before which no checkpoint is chosen
    seed: 0
    held_out_batches: 48
  # All four share the prior and the trainer; `feed_forward` evens out their parameters.
  hydra_pfn: &ssm_recipe
    <<: *row_recipe
    network: &ssm_network
      {<<: *row_network, mixer: hydra, layers: 3, state: 64, feed_forward: 112,
       step_reference_rows: 128}
  mamba2_pfn:
    <<: *ssm_recipe
    network: {<<: *ssm_network, mixer: mamba2, feed_forward: 192}
  mamba_pfn:
    <<: *ssm_recipe
    network: {<<: *ssm_network, mixer: mamba, heads: 1, state: 16, feed_forward: 208}

  transformer_pfn_causal: &causal_recipe
    <<: *row_recipe
    network: {<<: *row_network, width: 96, layers: 8, heads: 3, feed_forward: 128}
    prior: &causal_prior
      <<: *row_prior
      kind: causal_mlp
      rows: {sizes: [128, 256, 512, 1024, 2000], weights: [0.25, 0.33, 0.27, 0.12, 0.03]}
      narrowness: 2
      candidates: 1.5
      normalised_share: 0.3
      mixed_with: {clusters: 0.15, rules: 0.15}
    trainer: &causal_trainer
      <<: *row_trainer
      steps: 24000
      max_batch_rows: 3072
      weight_decay: 0.05
      warmup_steps: 200
      mixed_precision: true
      evaluate_every: 1000
      select_after: 0.9
      store_half: true
  hydra_pfn_causal: &causal_ssm_recipe
    <<: *causal_recipe
    trainer: {<<: *causal_trainer, learning_rate: 0.0015}
    network: &causal_ssm
      {<<: *ssm_network, width: 96, layers: 5, heads: 3, feed_forward: 80}
  mamba2_pfn_causal:
    <<: *causal_ssm_recipe
    network: {<<: *causal_ssm, mixer: mamba2, feed_forward: 160}
  mamba_pfn_causal:
    <<: *causal_ssm_recipe
    network: {<<: *causal_ssm, mixer: mamba, heads: 1, state: 16, feed_forward: 176}

  gram_pfn: &gram_recipe
    network: &gram_network
      kind: gram
      width: 64
      heads: 4
      trained_rows: 384 # the weighing treats a longer context as one of this length
      exact_rows: 1024 # beyond this, the kernels are solved on landmarks
      landmarks: 512
    prior: &gram_prior
      kind: tabpfn_v1
      max_features: 80
      max_classes: 10
      rows: {sizes: [128, 192, 288, 512], weights: [0.3, 0.35, 0.25, 0.1]}
      context_shares: [0.5, 0.75]
      cluster_share: 0.35
      standardised: true
    trainer: &gram_trainer
      steps: 3000
      batch_size: 8
      micro_batches: 2 # a group of four tasks shares its sizes, so nothing is padded
      optimiser: adamw
      learning_rate: 0.004
      weight_decay: 0.05
      clip_norm: 1.0
      warmup_steps: 30
      schedule: cosine
      evaluate_every: 250
    seed: 0
    held_out_batches: 24
  rank_pfn:
    <<: *gram_recipe
    network: {<<: *gram_network, kind: rank, trees: 100}
    prior: {<<: *gram_prior, tree_share: 0.3}
    trainer: {<<: *gram_trainer, steps: 1500}

  # Each of these two takes over an hour of one core.
  tabpfn_v2_small:
    network:
      kind: tabpfn_v2
      width: 32
      heads: 2
      layers: 3
      features_per_group: 2
      max_classes: 10
      in_context_start: true
    prior: &foundation_prior
      kind: tabpfn_v1
      max_features: 40
      max_classes: 10
      rows: {sizes: [64, 128, 256, 512], weights: [0.36, 0.46, 0.15, 0.03]}
      context_shares: [0.5, 0.75]
      cluster_share: 0.35
      standardised: true
    trainer: &foundation_trainer
      steps: 15000
      batch_size: 8
      micro_batches: 2
      optimiser: muon
      learning_rate: 0.004
      weight_decay: 0.03
      clip_norm: 1.0
      warmup_steps: 50
      schedule: cosine
      evaluate_every: 1000
    seed: 0
    held_out_batches: 24
  tabicl_small:
    network:
      kind: tabicl
      width: 32 # of a cell; a row has `row_tokens` times as much
      heads: 2
      column_layers: 1
      inducing_points: 16
      row_layers: 1
      row_tokens: 2
      layers: 3
      max_classes: 10
    prior:
      <<: *foundation_prior
      max_features: 64
      rows: {sizes: [64, 128, 256, 512, 1024], weights: [0.25, 0.47, 0.22, 0.05, 0.01]}
    trainer: {<<: *foundation_trainer, steps: 14000}
    seed: 0
    held_out_batches: 24

presets:
  # A first run: offline, on real tables that ship with scikit-learn and statsmodels.
  quick:
    published:
      [column_pfn, scalar_pfn, transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, gram_pfn,
       rank_pfn, tabpfn_v2_small, tabicl_small]
    rotation:
      tasks: [breast_cancer, digits_parity, diabetes_progression, anes96, fair, modechoice, randhie]
      models: [mlp, xgboost, ft_row_affine, column_pfn, scalar_pfn, gram_pfn]
      on_request:
        [logistic, tabpfn_v2, ft_transformer, tabicl, transformer_pfn, tabpfn_v2_small, tabicl_small,
         rank_pfn, xgboost_tuned]
      draws: 4
      crossed_seeds: []
      split: {max_context_rows: 1000, max_query_rows: 500}
    confirmatory: {tasks: []}
    sequence:
      tasks: [breast_cancer, wine, digits]
      models:
        [transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn_isolated,
         gram_pfn, logistic, xgboost, tabicl_small]
      on_request:
        [mamba_pfn, mamba2_pfn, hydra_pfn, mamba_pfn_isolated, mamba2_pfn_isolated, mlp,
         ft_row_affine, tabpfn_v2, tabpfn_v2_small, transformer_pfn_ensemble, mamba_pfn_ensemble,
         mamba2_pfn_ensemble, hydra_pfn_ensemble, rank_pfn, xgboost_tuned, mamba_pfn_joint_ensemble,
         mamba2_pfn_joint_ensemble, hydra_pfn_joint_ensemble, transformer_pfn_untrained,
         mamba_pfn_joint_untrained, mamba2_pfn_joint_untrained, hydra_pfn_joint_untrained]
      splits: 4
      timing: {max_log2_rows: 11, repeats: 3}
    prior:
      tasks: [diabetes_progression, fair]
      models: [column_pfn_small, scalar_pfn_small]
      on_request:
        [column_pfn, scalar_pfn, tabpfn_v2, transformer_pfn, tabicl, ft_transformer,
         tabpfn_v2_small, tabicl_small]
      experiments: {scaled: [], sweep: [], capacity: []}
      floors: {tasks: 400}
      stump_risk: {tasks: 96, context_rows: [4, 16, 64, 256]}
      orbit: {tasks: 8, members: [4, 16]}
    ensemble: # left out, unless you set ensemble.models
      tasks: [diabetes_progression, fair]
      models: []
      on_request: []
      options: {draws: 4}
    ordering:
      tasks: [breast_cancer]
      models:
        [hydra_pfn_joint, hydra_pfn_joint_random, hydra_pfn_joint_class_sorted, hydra_pfn_invariant]
    length: # left out, unless you set length.models
      tasks: [randhie]
      models: []
      on_request: []
    audit:
      tasks: [diabetes_progression]
      models:
        [logistic, xgboost, mlp, column_pfn, transformer_pfn, hydra_pfn_joint, hydra_pfn_invariant,
         gram_pfn]
      on_request:
        [hydra_pfn, ft_row_affine, ft_transformer, tabpfn_v2, tabicl, scalar_pfn, mamba_pfn,
         mamba2_pfn, mamba_pfn_isolated, mamba2_pfn_isolated, hydra_pfn_isolated, tabpfn_v2_small,
         tabicl_small, rank_pfn, mamba_pfn_joint, mamba2_pfn_joint]
      options: {draws: 7}
    validation:
      tasks: [anes96, diabetes_progression, modechoice]
    recipes: # the first two apply once you edit them or take them out of `published`
      column_pfn: &short
        {trainer: {steps: 300, evaluate_every: 50, snapshots: [1, 30]}, held_out_batches: 8}
      scalar_pfn: *short
      column_pfn_small: *short
      scalar_pfn_small: *short

  # One workstation, hours.
  standard: {}

  # One GPU: the state-space study alone, with networks of about 2.4 million parameters.
  gpu:
    require_cuda: true
    gpu_models:
      [transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint, hydra_pfn_isolated,
       transformer_pfn_ensemble, mamba_pfn_joint_ensemble, mamba2_pfn_joint_ensemble,
       hydra_pfn_joint_ensemble]
    published: [gram_pfn, rank_pfn, tabpfn_v2_small, tabicl_small]
    rotation: &left_out {models: [], on_request: []}
    confirmatory: *left_out
    prior: *left_out
    ensemble: *left_out
    ordering: *left_out
    length: *left_out
    audit: *left_out
    recipes:
      transformer_pfn: &gpu_recipe
        network: {width: 192, head_hidden: 384, layers: 8, heads: 6, feed_forward: 384}
        prior:
          <<: *causal_prior
          rows: {sizes: [256, 512, 1024, 2048], weights: [0.2, 0.4, 0.32, 0.08]}
        trainer:
          steps: 15000
          batch_size: 64
          learning_rate: 0.0015
          weight_decay: 0.05
          warmup_steps: 200
          mixed_precision: true
          compile_blocks: true
          evaluate_every: 1000
          store_half: true
      hydra_pfn:
        <<: *gpu_recipe
        network: &gpu_ssm {width: 192, head_hidden: 384, layers: 6, heads: 6, feed_forward: 320}
      mamba2_pfn: {<<: *gpu_recipe, network: {<<: *gpu_ssm, feed_forward: 384}}
      mamba_pfn: {<<: *gpu_recipe, network: {<<: *gpu_ssm, heads: 1, feed_forward: 384}}

  # A GPU cluster, days. The papers' sizes, and their steps where they state them.
  paper:
    require_cuda: true
    prior_workers: 3
    gpu_models:
      [tabpfn_v2, tabicl, ft_transformer, column_pfn, scalar_pfn, column_pfn_small,
       scalar_pfn_small, transformer_pfn, mamba_pfn_joint, mamba2_pfn_joint, hydra_pfn_joint,
       mamba_pfn_isolated, mamba2_pfn_isolated, hydra_pfn_isolated, hydra_pfn_invariant,
       mamba_pfn_joint_random, mamba_pfn_joint_class_sorted, mamba_pfn_joint_class_interleaved,
       mamba_pfn_joint_principal_component, mamba_pfn_joint_canonical, hydra_pfn_joint_random,
       hydra_pfn_joint_class_sorted, hydra_pfn_joint_class_interleaved,
       hydra_pfn_joint_principal_component, hydra_pfn_joint_canonical, hydra_pfn_joint_long,
       transformer_pfn_ensemble, mamba_pfn_joint_ensemble, mamba2_pfn_joint_ensemble,
       hydra_pfn_joint_ensemble, tabpfn_v2_small, tabicl_small, mamba_pfn, mamba2_pfn, hydra_pfn,
       transformer_pfn_untrained, mamba_pfn_joint_untrained, mamba2_pfn_joint_untrained,
       hydra_pfn_joint_untrained]
    rotation:
      seeds: [0, 1, 2]
    sequence:
      rcp_members: [1, 2, 4, 8, 16, 32]
      timing: {min_repeats: 10, max_memory_mb: 65536}
    definitions:
      ft_transformer: {max_features: null}
    recipes:
      column_pfn: &full
        trainer: {steps: 100000, snapshots: [1, 10, 30, 100, 300, 1000, 3000, 10000, 30000]}
        held_out_batches: 128
      scalar_pfn: *full
      column_pfn_large: {trainer: {steps: 50000}, held_out_batches: 128}
      # Table 2 of the state-space paper. It gives steps per epoch, which is `evaluate_every`, but
      # no number of epochs: `steps`, the warm-up and the rows of a task are our choice.
      transformer_pfn:
        network: &paper_network
          width: 512
          layers: 12
          heads: 4
          feed_forward: 1024
          head_hidden: 1024
          in_context_start: false
          recompute: true
        prior: &paper_prior
          kind: causal_mlp
          max_features: 100
          max_classes: 10
          rows: {sizes: [1152], weights: [1]}
          context_shares: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87]
        trainer: &paper_trainer
          steps: 102400
          batch_size: 64
          micro_batches: 8
          mixed_precision: true
          optimiser: adamw
          learning_rate: 0.0001
          weight_decay: 0.0
          warmup_steps: 1000
          evaluate_every: 1024
          select_after: 0.0
      hydra_pfn: &paper_hydra
        network: &paper_ssm
          {<<: *paper_network, width: 1024, layers: 24, heads: 32, state: 64,
           step_reference_rows: null}
        prior: *paper_prior
        trainer: {<<: *paper_trainer, steps: 25600, batch_size: 128, evaluate_every: 64}
      mamba2_pfn: *paper_hydra
      mamba_pfn:
        network: {<<: *paper_ssm, heads: 1, state: 16}
        prior: *paper_prior
        trainer: {<<: *paper_trainer, steps: 6400, batch_size: 512, evaluate_every: 16}
