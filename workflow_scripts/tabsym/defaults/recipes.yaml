# Pretraining; see docs/pretraining.md. Your settings override these key by key, and add your own.
# A recipe that is `like` another lists only what it changes. Editing one here changes those that
# are like it; overriding one in your settings does not.
#
# The fields that do not explain themselves:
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
#   label_encoding     lookup, or scalar: the class number through a linear map
#   feature_scaling    features are multiplied by max_features / columns (linear), or by its root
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
  column_pfn:
    network: {kind: column, width: 128, heads: 8, layers: 4, basis: 16, readout_width: 48}
    prior:
      kind: mixture
      rows: {sizes: [128, 256, 512, 768, 1024], weights: [0.1, 0.2, 0.4, 0.2, 0.1]}
      context_shares: [0.25, 0.5, 0.75]
      features: [6, 8, 10, 12, 16, 20, 24, 32]
    trainer:
      steps: 20000
      batch_size: 8
      optimiser: adamw
      learning_rate: 0.0003
      evaluate_every: 500
      snapshots: [1, 10, 30, 100, 300, 1000, 3000] # kept as <checkpoint>.step<N>.safetensors
    seed: 0
    held_out_batches: 48 # of 8 tasks each
  scalar_pfn: {like: column_pfn, network: {scalar_hidden: 2048}}
  # The paper's steps.
  column_pfn_full: {like: column_pfn, trainer: {steps: 100000, snapshots: [10000, 30000]}}
  scalar_pfn_full: {like: column_pfn_full, network: {scalar_hidden: 2048}}
  # The first steps of the same runs, with the loss measured at each snapshot.
  column_pfn_start:
    like: column_pfn
    trainer: {steps: 500, evaluate_every: 10, snapshots: [10, 30, 100, 150, 200, 250, 300, 400]}
  scalar_pfn_start: {like: column_pfn_start, network: {scalar_hidden: 2048}}

  # The rotation paper's appendices C and D.
  column_pfn_small:
    like: column_pfn
    prior: {rows: {sizes: [64], weights: [1]}, context_shares: [0.5], features: [10]}
    trainer: {steps: 50000, snapshots: []}
    held_out_batches: 64
  scalar_pfn_small: {like: column_pfn_small, network: {scalar_hidden: 2048}}
  column_pfn_rate_1e-4: {like: column_pfn_small, trainer: {steps: 5000, learning_rate: 0.0001}}
  column_pfn_rate_1e-3: {like: column_pfn_small, trainer: {steps: 5000, learning_rate: 0.001}}
  column_pfn_rate_3e-3: {like: column_pfn_small, trainer: {steps: 5000, learning_rate: 0.003}}
  scalar_pfn_rate_1e-4: {like: scalar_pfn_small, trainer: {steps: 5000, learning_rate: 0.0001}}
  scalar_pfn_rate_1e-3: {like: scalar_pfn_small, trainer: {steps: 5000, learning_rate: 0.001}}
  scalar_pfn_rate_3e-3: {like: scalar_pfn_small, trainer: {steps: 5000, learning_rate: 0.003}}
  column_pfn_large:
    like: column_pfn
    network: {width: 192, layers: 6}
    trainer: {steps: 5000, batch_size: 4, snapshots: []}

  # The row-token networks. Within a size, `feed_forward` evens out their parameters.
  # 2.5 million parameters: minutes of a GPU, or about a day of a CPU.
  transformer_pfn:
    network:
      kind: row
      mixer: attention
      width: 192
      layers: 8
      heads: 6
      feed_forward: 384 # hidden width of the layer after each mixer; 0 leaves it out
      head_hidden: 384
      max_features: 100
      max_classes: 10
      in_context_start: true
    prior:
      kind: causal_mlp
      max_features: 100
      max_classes: 10
      rows: {sizes: [256, 512, 1024, 2048], weights: [0.2, 0.4, 0.32, 0.08]}
      context_shares: [0.4, 0.5, 0.6, 0.75]
      narrowness: 2
      candidates: 1.5
      normalised_share: 0.3
      mixed_with: {clusters: 0.15, rules: 0.15}
    trainer:
      steps: 6750
      batch_size: 64
      optimiser: muon
      learning_rate: 0.0015
      weight_decay: 0.05
      clip_norm: 1.0
      warmup_steps: 200
      schedule: cosine
      mixed_precision: true
      compile_blocks: true
      store_half: true
      evaluate_every: 1000
      select: validation_auroc
      select_after: 0.85 # share of the steps before which no checkpoint is chosen
    seed: 0
    held_out_batches: 48
  hydra_pfn:
    like: transformer_pfn
    network: {mixer: hydra, layers: 6, state: 64, feed_forward: 320, step_reference_rows: 128}
  mamba2_pfn: {like: hydra_pfn, network: {mixer: mamba2, feed_forward: 384}}
  mamba_pfn: {like: mamba2_pfn, network: {mixer: mamba, heads: 1, state: 16}}

  # 0.5 million parameters: hours of a CPU.
  transformer_pfn_causal:
    like: transformer_pfn
    network: {width: 96, heads: 3, feed_forward: 128, head_hidden: 128}
    prior: {rows: {sizes: [128, 256, 512, 1024, 2000], weights: [0.25, 0.33, 0.27, 0.12, 0.03]}}
    trainer:
      steps: 24000
      batch_size: 16
      max_batch_rows: 3072
      learning_rate: 0.0025
      compile_blocks: false
      select_after: 0.9
  hydra_pfn_causal:
    like: transformer_pfn_causal
    network: {mixer: hydra, layers: 5, state: 64, feed_forward: 80, step_reference_rows: 128}
    trainer: {learning_rate: 0.0015}
  mamba2_pfn_causal: {like: hydra_pfn_causal, network: {mixer: mamba2, feed_forward: 160}}
  mamba_pfn_causal:
    {like: hydra_pfn_causal, network: {mixer: mamba, heads: 1, state: 16, feed_forward: 176}}

  # 0.2 million parameters: half an hour of a CPU.
  transformer_pfn_small:
    like: transformer_pfn
    network: {width: 64, layers: 4, heads: 2, feed_forward: 208, head_hidden: 128}
    prior:
      kind: tabpfn_v1
      max_features: 100
      max_classes: 10
      rows: {sizes: [64, 128, 256, 512], weights: [0.3, 0.42, 0.22, 0.06]}
    trainer:
      steps: 8000
      batch_size: 16
      learning_rate: 0.0025
      weight_decay: 0.1
      warmup_steps: 100
      mixed_precision: false
      compile_blocks: false
      store_half: false
      evaluate_every: 400
  hydra_pfn_small:
    like: transformer_pfn_small
    network: {mixer: hydra, layers: 3, state: 64, feed_forward: 112, step_reference_rows: 128}
  mamba2_pfn_small: {like: hydra_pfn_small, network: {mixer: mamba2, feed_forward: 192}}
  mamba_pfn_small:
    {like: hydra_pfn_small, network: {mixer: mamba, heads: 1, state: 16, feed_forward: 208}}
  # A control: the label's encoding. The hand-made start needs the lookup, so neither has it.
  hydra_pfn_lookup_label: {like: hydra_pfn_small, network: {in_context_start: false}}
  mamba_pfn_lookup_label: {like: mamba_pfn_small, network: {in_context_start: false}}
  hydra_pfn_scalar_label: {like: hydra_pfn_lookup_label, network: {label_encoding: scalar}}
  mamba_pfn_scalar_label: {like: mamba_pfn_lookup_label, network: {label_encoding: scalar}}

  gram_pfn:
    network:
      kind: gram
      width: 64
      heads: 4
      trained_rows: 384 # the weighing treats a longer context as one of this length
      exact_rows: 1024 # beyond this, the kernels are solved on landmarks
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
    like: gram_pfn
    network:
      {kind: rank, width: 64, heads: 4, trained_rows: 384, exact_rows: 1024, landmarks: 512,
       trees: 100}
    prior: {tree_share: 0.3}
    trainer: {steps: 1500}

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
    prior:
      kind: tabpfn_v1
      max_features: 40
      max_classes: 10
      rows: {sizes: [64, 128, 256, 512], weights: [0.36, 0.46, 0.15, 0.03]}
      context_shares: [0.5, 0.75]
      cluster_share: 0.35
      standardised: true
    trainer:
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
    like: tabpfn_v2_small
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
      max_features: 64
      rows: {sizes: [64, 128, 256, 512, 1024], weights: [0.25, 0.47, 0.22, 0.05, 0.01]}
    trainer: {steps: 14000}
