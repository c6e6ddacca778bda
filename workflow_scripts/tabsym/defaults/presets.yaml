# What each preset changes in config.yaml. Your settings override these key by key.
presets:
  # A first run: offline, on real tables that ship with scikit-learn and statsmodels.
  quick:
    published:
      [column_pfn, scalar_pfn, gram_pfn, rank_pfn, tabpfn_v2_small, tabicl_small,
       transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn,
       transformer_pfn_causal, mamba_pfn_causal, mamba2_pfn_causal, hydra_pfn_causal,
       transformer_pfn_small, mamba_pfn_small, mamba2_pfn_small, hydra_pfn_small]
    rotation:
      tasks: [breast_cancer, digits_parity, diabetes_progression, anes96, fair, modechoice, randhie]
      models: [mlp, xgboost, ft_row_affine, column_pfn, scalar_pfn, gram_pfn]
      draws: 4
      crossed_seeds: []
      split: {max_context_rows: 1000, max_query_rows: 500}
    confirmatory: {tasks: []}
    scale: {tasks: []}
    sequence:
      tasks: [breast_cancer, wine, digits]
      models:
        [transformer_pfn_small, mamba_pfn_joint_small, mamba2_pfn_joint_small,
         hydra_pfn_joint_small, hydra_pfn_small, gram_pfn, logistic, xgboost, tabicl_small]
      splits: 4
      timing: {max_log2_rows: 11, repeats: 3}
    prior:
      tasks: [diabetes_progression, fair]
      models: [column_pfn_small, scalar_pfn_small]
      experiments: {scaled: [], sweep: [], capacity: []}
      floors: {tasks: 400}
      stump_risk: {tasks: 96, context_rows: [4, 16, 64, 256]}
      orbit: {tasks: 8, members: [4, 16]}
    ensemble: # left out, unless you set ensemble.models
      tasks: [diabetes_progression, fair]
      models: []
      options: {draws: 4}
    ordering:
      tasks: [breast_cancer]
      models:
        [hydra_pfn_joint_small, hydra_pfn_joint_small_random, hydra_pfn_joint_small_class_sorted,
         hydra_pfn_small_canonical]
    length: # left out, unless you set length.models
      tasks: [randhie]
      models: []
    audit:
      tasks: [diabetes_progression]
      models:
        [logistic, xgboost, mlp, column_pfn, transformer_pfn_small, hydra_pfn_joint_small,
         hydra_pfn_small_canonical, gram_pfn]
      options: {draws: 7}
    validation:
      tasks: [anes96, diabetes_progression, modechoice]
    recipes: # the first two apply once you edit them or take them out of `published`
      column_pfn:
        {trainer: {steps: 300, evaluate_every: 50, snapshots: [1, 30]}, held_out_batches: 8}
      scalar_pfn:
        {trainer: {steps: 300, evaluate_every: 50, snapshots: [1, 30]}, held_out_batches: 8}
      column_pfn_small:
        {trainer: {steps: 300, evaluate_every: 50, snapshots: [1, 30]}, held_out_batches: 8}
      scalar_pfn_small: {like: column_pfn_small, network: {scalar_hidden: 2048}}

  # One workstation, hours.
  standard: {}

  # One GPU: the state-space study alone. It trains the four networks that the package ships.
  gpu:
    require_cuda: true
    prior_workers: 2
    published: [gram_pfn, rank_pfn, tabpfn_v2_small, tabicl_small]
    rotation: {models: []}
    confirmatory: {models: []}
    scale: {models: []}
    prior: {models: []}
    ensemble: {models: []}
    ordering: {models: []}
    length: {models: []}
    audit: {models: []}

  # A GPU cluster, days. The papers' sizes, and their steps where they state them.
  paper:
    require_cuda: true
    published: []
    prior_workers: 3
    gpu_models: [ft_transformer]
    rotation:
      seeds: [0, 1, 2]
    sequence:
      rcp_members: [1, 2, 4, 8, 16, 32]
      timing: {min_repeats: 10, max_memory_mb: 65536}
    definitions:
      ft_transformer: {max_features: null}
    recipes:
      column_pfn:
        trainer: {steps: 100000, snapshots: [1, 10, 30, 100, 300, 1000, 3000, 10000, 30000]}
        held_out_batches: 128
      scalar_pfn: {like: column_pfn, network: {scalar_hidden: 2048}}
      column_pfn_large: {trainer: {steps: 50000}, held_out_batches: 128}
      # Table 2 of the state-space paper, where `evaluate_every` is an epoch. The 200 epochs, 20 of
      # them warm-up, the rows and both encodings are those of its authors' code.
      transformer_pfn:
        like: transformer_pfn_small
        network:
          width: 512
          layers: 12
          heads: 4
          feed_forward: 1024
          head_hidden: 1024
          in_context_start: false
          recompute: true
          label_encoding: scalar
          feature_scaling: linear
        prior:
          kind: causal_mlp
          max_features: 100
          max_classes: 10
          rows: {sizes: [1024], weights: [1]}
          context_shares: # 25 to 975 rows
            [0.025, 0.073, 0.122, 0.171, 0.22, 0.269, 0.317, 0.366, 0.415, 0.464, 0.513, 0.562, 0.61,
             0.659, 0.708, 0.757, 0.806, 0.854, 0.903, 0.952]
        trainer:
          steps: 204800
          batch_size: 64
          micro_batches: 8
          mixed_precision: true
          optimiser: adamw
          learning_rate: 0.0001
          weight_decay: 0.0
          warmup_steps: 20480
          evaluate_every: 1024
          select_after: 0.0
      hydra_pfn:
        like: transformer_pfn
        network: {mixer: hydra, width: 1024, layers: 24, heads: 32, state: 64}
        trainer: {steps: 12800, warmup_steps: 1280, batch_size: 128, evaluate_every: 64}
      mamba2_pfn: {like: hydra_pfn, network: {mixer: mamba2}}
      mamba_pfn:
        like: hydra_pfn
        network: {mixer: mamba, heads: 1, state: 16}
        trainer: {steps: 3200, warmup_steps: 320, batch_size: 512, evaluate_every: 16}
