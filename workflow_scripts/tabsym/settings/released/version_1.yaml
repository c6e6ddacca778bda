# The defaults of the release 2b81212, to tell the edits in a copy of its config.yaml. Never edit.
preset: quick
results: null
data_dir: null
cached: false
out: null
models: null
skip_models: []
tasks: null
draws_per_job: 11
splits_per_job: 16
published: []
require_cuda: false
gpu_models: [tabpfn_v2, tabicl]
pretraining_threads: 1
openml:
  server: null
  answer_seconds: 40
  download_seconds: 600
slurm:
  account: null
  partition: null
  gpu_partition: null
  has_gpus: true
  max_minutes: 1440
figures:
  width: 7.0
  models: null
  skip_models: []
  labels: {}
tables: {}
rotation:
  tasks: &study_337
    [credit, electricity, pol, house_16H, MagicTelescope, bank-marketing, eye_movements,
     Diabetes130US, Bioresponse]
  models: [mlp, xgboost, ft_row_affine, tabpfn_v2, column_pfn, scalar_pfn, gram_pfn]
  on_request: [logistic, ft_transformer, tabicl, transformer_pfn]
  draws: 10
  seeds: [0]
  crossed_seeds: [1, 2]
  subcontext_seed: 0
  sweep: [1, 2, 5, 10, 20, 50]
  split:
    context_share: 0.7
    stratified: true
    max_context_rows: 10000
    max_query_rows: 10000
    scaling: zscore
sequence:
  tasks: &cc18
    [11, 14, 15, 16, 18, 22, 23, 29, 31, 37, 50, 54, 188, 458, 469, 1049, 1050, 1063, 1068, 1462,
     1464, 1480, 1494, 1510, 6332, 23381, 40966, 40975, 40982, 40994]
  models:
    [transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, hydra_pfn_isolated, gram_pfn, logistic,
     xgboost]
  on_request: [mamba_pfn_isolated, mamba2_pfn_isolated, mlp, ft_row_affine, tabpfn_v2]
  splits: 16
  split: &half_split
    context_share: 0.5
    stratified: false
    max_context_rows: 1000
    max_query_rows: 1000
    scaling: zscore
  rcp_models: [mamba_pfn, mamba2_pfn, hydra_pfn]
  rcp_members: [1, 2, 4, 8, 16]
  timing:
    columns: 99
    queries: 32
    min_log2_rows: 5
    max_log2_rows: 20
    repeats: 10
    min_repeats: 3
    seconds_per_size: 10
    max_seconds: 60
    max_memory_mb: 6144
    threads: 1
prior:
  tasks: *study_337
  models:
    [column_pfn_small, scalar_pfn_small, tabpfn_v2,
     column_pfn, scalar_pfn,
     transformer_pfn, ft_transformer]
  on_request: [tabicl]
  experiments:
    small: [column_pfn_small, scalar_pfn_small]
    scaled: [column_pfn, scalar_pfn]
    sweep:
      [column_pfn_rate_1e-4, column_pfn_small, column_pfn_rate_1e-3, column_pfn_rate_3e-3,
       scalar_pfn_rate_1e-4, scalar_pfn_small, scalar_pfn_rate_1e-3, scalar_pfn_rate_3e-3]
    capacity: [column_pfn, column_pfn_large]
  geometries: {small: column_pfn_small, scaled: column_pfn}
  floors: {tasks: 2000, resamples: 200}
  stump_risk:
    {tasks: 1000, features: 10, queries: 64, context_rows: [4, 8, 16, 32, 64, 128, 256, 512, 1024]}
  orbit: {tasks: 64, members: [4, 16, 64]}
ordering:
  tasks: *cc18
  models:
    [mamba_pfn, mamba_pfn_random, mamba_pfn_class_sorted, mamba_pfn_class_interleaved,
     mamba_pfn_principal_component, mamba_pfn_canonical,
     hydra_pfn, hydra_pfn_random, hydra_pfn_class_sorted, hydra_pfn_class_interleaved,
     hydra_pfn_principal_component, hydra_pfn_canonical, hydra_pfn_invariant]
  on_request: []
  keys: 3
length:
  tasks: [electricity, Diabetes130US, credit]
  models: [transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, hydra_pfn_long, gram_pfn, xgboost]
  on_request: [logistic, mlp, hydra_pfn_isolated, hydra_pfn_invariant]
  options:
    context_rows: [256, 512, 1000, 2000, 4000, 8000, 16000, 32000]
    splits: 4
    max_seconds: 10
    split:
      {context_share: 0.7, stratified: true, max_context_rows: 50000, max_query_rows: 1000,
       scaling: zscore}
audit:
  tasks: [credit, MagicTelescope, diabetes]
  models:
    [logistic, xgboost, mlp, ft_row_affine, tabpfn_v2, column_pfn, scalar_pfn, transformer_pfn,
     mamba_pfn, mamba2_pfn, hydra_pfn, hydra_pfn_isolated, hydra_pfn_invariant, gram_pfn]
  on_request: [ft_transformer, tabicl, mamba_pfn_isolated, mamba2_pfn_isolated]
  options: {draws: 10, seed: 0, tolerance: 0.0001, max_rows: 700}
validation:
  tasks: [13, 43, 59, 1498, 40710]
  splits: 8
  split: *half_split
definitions:
  logistic: {kind: logistic, regularisation: 1.0}
  xgboost: {kind: xgboost, trees: 100, learning_rate: 0.1, max_depth: 6}
  mlp:
    kind: mlp
    width: 128
    layers: 3
    <<: &early_stopping
      learning_rate: 0.003
      batch_size: 256
      max_epochs: 100
      patience: 6
      validation_share: 0.15
  ft_row_affine:
    {kind: ft_row_affine, tokens: 4, width: 32, heads: 2, layers: 2, <<: *early_stopping}
  ft_transformer:
    {kind: ft_transformer, max_features: 100, width: 32, heads: 2, layers: 2, <<: *early_stopping}
  tabpfn_v2:
    kind: tabpfn_v2
    estimators: 8
    weights: null
  tabicl: {kind: tabicl, estimators: 8, weights: null}
  column_pfn:
    kind: column_pfn
    recipe: column_pfn
    subcontexts: &subcontexts
      members: 50
      <<: &scaled_rows {sizes: [128, 256, 512, 768, 1024], weights: [0.1, 0.2, 0.4, 0.2, 0.1]}
  scalar_pfn: {kind: column_pfn, recipe: scalar_pfn, subcontexts: *subcontexts}
  column_pfn_small: {kind: column_pfn, recipe: column_pfn_small, subcontexts: *subcontexts}
  scalar_pfn_small: {kind: column_pfn, recipe: scalar_pfn_small, subcontexts: *subcontexts}
  transformer_pfn: {kind: row_pfn, recipe: transformer_pfn, readout: isolated}
  mamba_pfn: &mamba {kind: row_pfn, recipe: mamba_pfn, readout: joint}
  mamba2_pfn: {kind: row_pfn, recipe: mamba2_pfn, readout: joint}
  hydra_pfn: &hydra {kind: row_pfn, recipe: hydra_pfn, readout: joint}
  mamba_pfn_isolated: {kind: row_pfn, recipe: mamba_pfn, readout: isolated}
  mamba2_pfn_isolated: {kind: row_pfn, recipe: mamba2_pfn, readout: isolated}
  hydra_pfn_isolated: {kind: row_pfn, recipe: hydra_pfn, readout: isolated}
  hydra_pfn_long: {<<: *hydra, tail_rows: 384}
  hydra_pfn_invariant: {<<: *hydra, ordering: canonical, readout: isolated}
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
  gram_pfn: {kind: gram_pfn, recipe: gram_pfn}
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
      snapshots: [1, 10, 30, 100, 300, 1000, 3000]
    seed: 0
    held_out_batches: 48
  scalar_pfn:
    <<: *column_recipe
    network: &scalar_network {<<: *column_network, scalar_hidden: 2048}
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
      feed_forward: 208
      head_hidden: 128
      max_features: 100
      max_classes: 10
      in_context_start: true
    prior:
      kind: tabpfn_v1
      max_features: 100
      max_classes: 10
      rows: {sizes: [64, 128, 256, 512], weights: [0.3, 0.42, 0.22, 0.06]}
      context_shares: [0.4, 0.5, 0.6, 0.75]
    trainer:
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
      select_after: 0.85
    seed: 0
    held_out_batches: 48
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
  gram_pfn:
    network:
      kind: gram
      width: 64
      heads: 4
      trained_rows: 384
      exact_rows: 1024
      landmarks: 512
    prior:
      kind: tabpfn_v1
      max_features: 80
      max_classes: 10
      rows: {sizes: [128, 192, 288, 512], weights: [0.3, 0.35, 0.25, 0.1]}
      context_shares: [0.5, 0.75]
      cluster_share: 0.35
      standardised: true
    trainer:
      steps: 3000
      batch_size: 8
      micro_batches: 2
      optimiser: adamw
      learning_rate: 0.004
      weight_decay: 0.05
      clip_norm: 1.0
      warmup_steps: 30
      schedule: cosine
      evaluate_every: 250
    seed: 0
    held_out_batches: 24
