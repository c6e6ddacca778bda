# The run of results.tar.xz.
published: [transformer_pfn]
pretraining_seeds: 2
rotation:
  tasks: [anes96]
  models: [xgboost, column_pfn]
  draws: 2
  crossed_seeds: []
  split: {max_context_rows: 100, max_query_rows: 50}
sequence:
  tasks: [iris]
  models: [transformer_pfn, hydra_pfn_joint, hydra_pfn, hydra_pfn_isolated, hydra_pfn_joint_causal, logistic]
  splits: 2
  rcp_members: [1, 2]
  timing: {max_log2_rows: 5, repeats: 1}
prior: {models: []}
ordering:
  tasks: [iris]
  models: [hydra_pfn_joint_random, hydra_pfn_invariant]
  keys: 2
audit: {tasks: [anes96], models: [logistic], options: {max_rows: 60}}
validation: {tasks: [iris], splits: 1}
definitions:
  xgboost: {trees: 10}
  column_pfn: {subcontexts: {members: 2}}
recipes:
  column_pfn:
    network: {width: 16, heads: 2, layers: 1, basis: 4, readout_width: 8}
    trainer: {steps: 6, evaluate_every: 2, snapshots: []}
    held_out_batches: 1
  hydra_pfn: &tiny
    network: {width: 16, heads: 1, layers: 1, state: 32, feed_forward: 16, head_hidden: 16}
    trainer: {steps: 2, evaluate_every: 2, batch_size: 2, warmup_steps: 1}
    held_out_batches: 1
  hydra_pfn_causal: *tiny
