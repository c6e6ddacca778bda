# The run behind this folder: ./run rotation ensemble --configfile results/small_models/settings.yaml
preset: standard
results: results/small_models_again
published: [column_pfn, tabpfn_v2_small, tabicl_small]
rotation:
  models: [tabpfn_v2_small]
