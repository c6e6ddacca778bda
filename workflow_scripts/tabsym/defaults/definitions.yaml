# The base models. Your settings override these key by key, and add your own.
#
# Each base also has a name for each of its variants, such as hydra_pfn_joint_small_ensemble; see
# docs/models.md. `sizes` gives the recipe of each size beside the main one. Any model may have
# `subcontexts`, an `ordering` and an `ensemble`.
definitions:
  logistic:
    about: Logistic regression
    kind: logistic
    regularisation: 1.0
  xgboost:
    about: XGBoost at fixed settings
    kind: xgboost
    trees: 100
    learning_rate: 0.1
    max_depth: 6
  xgboost_tuned:
    about: XGBoost, the best of 8 settings by cross-validation
    kind: xgboost_tuned
    trials: 8
    folds: 3
    max_trees: 400
  mlp:
    about: A multilayer perceptron, trained on the table
    kind: mlp
    width: 128
    layers: 3
    learning_rate: 0.003
    batch_size: 256
    max_epochs: 100
    patience: 6 # epochs without a better validation loss
    validation_share: 0.15 # of the training split
  ft_row_affine:
    about: A Transformer on four tokens of each row, trained on the table
    kind: ft_row_affine
    tokens: 4
    width: 32
    heads: 2
    layers: 2
    learning_rate: 0.003
    batch_size: 256
    max_epochs: 100
    patience: 6
    validation_share: 0.15
  ft_transformer:
    about: A Transformer with a token for each feature, trained on the table
    kind: ft_transformer
    max_features: 100
    width: 32
    heads: 2
    layers: 2
    learning_rate: 0.003
    batch_size: 256
    max_epochs: 100
    patience: 6
    validation_share: 0.15

  tabpfn_v2:
    about: The released TabPFN v2, through its package
    kind: tabpfn_v2
    estimators: 8
    weights: null # the path of tabpfn-v2-classifier.ckpt; null fetches it from huggingface.co
    precision: float32 # or package, which may use 16-bit floats: faster, but queries then interact
  tabicl:
    about: The released TabICL v2, through its package
    kind: tabicl
    estimators: 8
    weights: null
  tabpfn_v2_small:
    about: TabPFN v2's network, with small weights that we pretrained
    kind: tabpfn_v2_small
    recipe: tabpfn_v2_small
    estimators: 8
    context_rows: 1000
  tabicl_small:
    about: TabICL's network, with small weights that we pretrained
    kind: tabicl_small
    recipe: tabicl_small
    estimators: 8
    context_rows: 1000

  column_pfn:
    about: The rotation paper's PFN with a token for each column, for two classes
    kind: column_pfn
    recipe: column_pfn
    sizes: {small: column_pfn_small, full: column_pfn_full, start: column_pfn_start}
    subcontexts: {members: 50, sizes: [128, 256, 512, 768, 1024], weights: [0.1, 0.2, 0.4, 0.2, 0.1]}
  scalar_pfn:
    about: The same, with each column squeezed into one number
    kind: column_pfn
    recipe: scalar_pfn
    sizes: {small: scalar_pfn_small, full: scalar_pfn_full, start: scalar_pfn_start}
    subcontexts: {members: 50, sizes: [128, 256, 512, 768, 1024], weights: [0.1, 0.2, 0.4, 0.2, 0.1]}

  transformer_pfn:
    about: A PFN with a token for each row, mixed by attention
    kind: row_pfn
    recipe: transformer_pfn
    sizes: {causal: transformer_pfn_causal, small: transformer_pfn_small}
    readout: isolated # for attention, this equals joint
  mamba_pfn:
    about: A PFN with a token for each row, mixed by Mamba's scan
    kind: row_pfn
    recipe: mamba_pfn
    sizes:
      {causal: mamba_pfn_causal, small: mamba_pfn_small,
       lookup_label: mamba_pfn_lookup_label, scalar_label: mamba_pfn_scalar_label}
    readout: isolated
  mamba2_pfn:
    about: A PFN with a token for each row, mixed by Mamba-2's scan
    kind: row_pfn
    recipe: mamba2_pfn
    sizes: {causal: mamba2_pfn_causal, small: mamba2_pfn_small}
    readout: isolated
  hydra_pfn:
    about: A PFN with a token for each row, mixed by Hydra's scans in both directions
    kind: row_pfn
    recipe: hydra_pfn
    sizes:
      {causal: hydra_pfn_causal, small: hydra_pfn_small,
       lookup_label: hydra_pfn_lookup_label, scalar_label: hydra_pfn_scalar_label}
    readout: isolated
  pfn:
    about: Whatever network its `checkpoint` holds, also your own
    kind: pfn
    recipe: transformer_pfn

  gram_pfn:
    about: A mix of kernel solvers that is invariant under rotation
    kind: gram_pfn
    recipe: gram_pfn
  rank_pfn:
    about: A mix of kernels and trees on ranks, invariant under all but rotation
    kind: rank_pfn
    recipe: rank_pfn
