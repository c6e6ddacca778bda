# The run behind this folder. docs/reference.md has the command.
preset: standard
baselines: reference # null computes every row again
published:
  [column_pfn, scalar_pfn, transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, gram_pfn, rank_pfn,
   tabpfn_v2_small, tabicl_small]

sequence: # without xgboost_tuned and the four ensembles, which have not been scored yet
  models:
    [transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, hydra_pfn_isolated, gram_pfn, logistic,
     xgboost, tabpfn_v2_small, tabicl_small, rank_pfn]
