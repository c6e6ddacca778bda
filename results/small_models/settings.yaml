# The run behind this folder: ./run rotation ensemble sequence --configfile <this file>
preset: standard
results: results/small_models_again
published:
  [column_pfn, transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, tabpfn_v2_small, tabicl_small]
rotation:
  models: [tabpfn_v2_small, tabicl_small]
sequence:
  models:
    [transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn, logistic, transformer_pfn_ensemble,
     mamba_pfn_ensemble, mamba2_pfn_ensemble, hydra_pfn_ensemble, tabpfn_v2_small, tabicl_small]
  splits: 4
  rcp_models: []
  timing: {max_log2_rows: 6} # the reference results have the timings
