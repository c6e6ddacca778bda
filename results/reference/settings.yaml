# The run behind this folder. docs/results.md has the command.
preset: standard
mark_borrowed: false
published:
  [column_pfn, scalar_pfn, gram_pfn, rank_pfn, tabpfn_v2_small, tabicl_small,
   transformer_pfn, mamba_pfn, mamba2_pfn, hydra_pfn,
   transformer_pfn_causal, mamba_pfn_causal, mamba2_pfn_causal, hydra_pfn_causal,
   transformer_pfn_small, mamba_pfn_small, mamba2_pfn_small, hydra_pfn_small]
retrain_for_snapshots: true

pretraining_seeds: 3
recipes: # a published recipe has only the further seeds that are written here
  column_pfn.seed1: {like: column_pfn, seed: 1}
  column_pfn.seed2: {like: column_pfn, seed: 2}
  scalar_pfn.seed1: {like: scalar_pfn, seed: 1}
  scalar_pfn.seed2: {like: scalar_pfn, seed: 2}
  transformer_pfn_small.seed1: {like: transformer_pfn_small, seed: 1}
  transformer_pfn_small.seed2: {like: transformer_pfn_small, seed: 2}
  mamba_pfn_small.seed1: {like: mamba_pfn_small, seed: 1}
  mamba_pfn_small.seed2: {like: mamba_pfn_small, seed: 2}
  mamba2_pfn_small.seed1: {like: mamba2_pfn_small, seed: 1}
  mamba2_pfn_small.seed2: {like: mamba2_pfn_small, seed: 2}
  hydra_pfn_small.seed1: {like: hydra_pfn_small, seed: 1}
  hydra_pfn_small.seed2: {like: hydra_pfn_small, seed: 2}
  transformer_pfn_causal.seed1: {like: transformer_pfn_causal, seed: 1}
  transformer_pfn_causal.seed2: {like: transformer_pfn_causal, seed: 2}
  mamba_pfn_causal.seed1: {like: mamba_pfn_causal, seed: 1}
  mamba_pfn_causal.seed2: {like: mamba_pfn_causal, seed: 2}
  hydra_pfn_causal.seed1: {like: hydra_pfn_causal, seed: 1}
  hydra_pfn_causal.seed2: {like: hydra_pfn_causal, seed: 2}
skip_models:
  [column_pfn_full.seed1, column_pfn_full.seed2, scalar_pfn_full.seed1, scalar_pfn_full.seed2,
   transformer_pfn_small_untrained.seed1, transformer_pfn_small_untrained.seed2,
   mamba_pfn_joint_small_untrained.seed1, mamba_pfn_joint_small_untrained.seed2,
   mamba2_pfn_joint_small_untrained.seed1, mamba2_pfn_joint_small_untrained.seed2,
   hydra_pfn_joint_small_untrained.seed1, hydra_pfn_joint_small_untrained.seed2,
   transformer_pfn_causal_untrained.seed1, transformer_pfn_causal_untrained.seed2,
   mamba_pfn_joint_causal_untrained.seed1, mamba_pfn_joint_causal_untrained.seed2,
   hydra_pfn_joint_causal_untrained.seed1, hydra_pfn_joint_causal_untrained.seed2,
   mamba_pfn_joint_lookup_label.seed1, mamba_pfn_joint_lookup_label.seed2,
   mamba_pfn_joint_scalar_label.seed1, mamba_pfn_joint_scalar_label.seed2,
   hydra_pfn_joint_lookup_label.seed1, hydra_pfn_joint_lookup_label.seed2,
   hydra_pfn_joint_scalar_label.seed1, hydra_pfn_joint_scalar_label.seed2]

rotation: {more_models: [column_pfn_full, scalar_pfn_full]}
confirmatory: {most_seeds: 1}
sequence:
  untimed:
    [transformer_pfn_causal, mamba_pfn_causal, mamba2_pfn_causal, hydra_pfn_causal,
     mamba_pfn_lookup_label, mamba_pfn_scalar_label, hydra_pfn_lookup_label, hydra_pfn_scalar_label]
  timing: {max_seconds: 2, seconds_per_size: 2, max_memory_mb: 65536} # as they ran on an H100
  more_models:
    [transformer_pfn_causal, transformer_pfn_causal_ensemble, transformer_pfn_causal_untrained,
     mamba_pfn_causal, mamba_pfn_joint_causal, mamba_pfn_joint_causal_ensemble,
     mamba_pfn_joint_causal_untrained, mamba2_pfn_causal, mamba2_pfn_joint_causal,
     mamba2_pfn_joint_causal_ensemble, mamba2_pfn_joint_causal_untrained,
     hydra_pfn_causal, hydra_pfn_joint_causal,
     hydra_pfn_joint_causal_ensemble, hydra_pfn_joint_causal_untrained,
     transformer_pfn_small, transformer_pfn_small_ensemble, transformer_pfn_small_untrained,
     mamba_pfn_joint_small, mamba_pfn_joint_small_ensemble, mamba_pfn_joint_small_untrained,
     mamba2_pfn_joint_small, mamba2_pfn_joint_small_ensemble, mamba2_pfn_joint_small_untrained,
     hydra_pfn_small, hydra_pfn_joint_small, hydra_pfn_joint_small_ensemble,
     hydra_pfn_joint_small_untrained,
     mamba_pfn_joint_lookup_label, mamba_pfn_joint_scalar_label,
     hydra_pfn_joint_lookup_label, hydra_pfn_joint_scalar_label]
prior:
  more_models: [transformer_pfn_small, column_pfn_full, scalar_pfn_full]
  most_seeds: 1
ordering:
  more_models:
    [mamba_pfn_joint_small, mamba_pfn_joint_small_random, mamba_pfn_joint_small_class_sorted,
     mamba_pfn_joint_small_class_interleaved, mamba_pfn_joint_small_principal_component,
     mamba_pfn_joint_small_canonical, hydra_pfn_joint_small, hydra_pfn_joint_small_random,
     hydra_pfn_joint_small_class_sorted, hydra_pfn_joint_small_class_interleaved,
     hydra_pfn_joint_small_principal_component, hydra_pfn_joint_small_canonical,
     hydra_pfn_small_canonical]
length:
  more_models:
    [transformer_pfn_small, mamba_pfn_joint_small, mamba2_pfn_joint_small, hydra_pfn_joint_small,
     hydra_pfn_joint_small_long]
ensemble: {most_seeds: 1}
