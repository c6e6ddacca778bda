# The defaults from before the prior study, to tell the edits in a copy of them. Never edit.
preset: quick
results: null
data_dir: null
models: null
skip_models: []
tasks: null
draws_per_job: 11
splits_per_job: 16
published: []
require_cuda: false
gpu_models: [tabpfn_v2]
pretraining_threads: 1
openml:
  server: null
  answer_seconds: 40
  download_seconds: 600
rotation:
  tasks:
    [credit, electricity, pol, house_16H, MagicTelescope, bank-marketing, eye_movements,
     Diabetes130US, Bioresponse]
  models: [mlp, xgboost, ft_row_affine, tabpfn_v2, column_pfn, scalar_pfn]
  on_request: [logistic]
  draws: 10
  seeds: [0]
  subcontext_seed: 0
  sweep: [1, 2, 5, 10, 20, 50]
  split:
    context_share: 0.7
    stratified: true
    max_context_rows: 10000
    max_query_rows: 10000
    scaling: zscore
sequence:
  tasks:
    [11, 14, 15, 16, 18, 22, 23, 29, 31, 37, 50, 54, 188, 458, 469, 1049, 1050, 1063, 1068, 1462,
     1464, 1480, 1494, 1510, 6332, 23381, 40966, 40975, 40982, 40994]
  models:
    [transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, hydra_pfn_isolated, logistic, xgboost]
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
  tabpfn_v2:
    kind: tabpfn_v2
    estimators: 8
    weights: null
  column_pfn:
    kind: column_pfn
    recipe: column_pfn
    subcontexts: &subcontexts
      members: 50
      <<: &scaled_rows {sizes: [128, 256, 512, 768, 1024], weights: [0.1, 0.2, 0.4, 0.2, 0.1]}
  scalar_pfn: {kind: column_pfn, recipe: scalar_pfn, subcontexts: *subcontexts}
  transformer_pfn: {kind: row_pfn, recipe: transformer_pfn, readout: isolated}
  mamba_pfn: {kind: row_pfn, recipe: mamba_pfn, readout: joint}
  mamba2_pfn: {kind: row_pfn, recipe: mamba2_pfn, readout: joint}
  hydra_pfn: {kind: row_pfn, recipe: hydra_pfn, readout: joint}
  mamba_pfn_isolated: {kind: row_pfn, recipe: mamba_pfn, readout: isolated}
  mamba2_pfn_isolated: {kind: row_pfn, recipe: mamba2_pfn, readout: isolated}
  hydra_pfn_isolated: {kind: row_pfn, recipe: hydra_pfn, readout: isolated}
recipes:
  column_pfn: &column_recipe
    network: &column_network
      {kind: column, width: 128, heads: 8, layers: 4, basis: 16, readout_width: 48}
    prior:
      kind: mixture
      rows: *scaled_rows
      context_shares: [0.25, 0.5, 0.75]
      features: [6, 8, 10, 12, 16, 20, 24, 32]
    trainer:
      {steps: 6000, batch_size: 8, optimiser: adamw, learning_rate: 0.0003, evaluate_every: 250}
    seed: 0
    held_out_batches: 48
  scalar_pfn:
    <<: *column_recipe
    network: {<<: *column_network, scalar_hidden: 2048}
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
