# The smallest configuration that still goes through every rule.
published: [transformer_pfn_small]
rotation:
  tasks: [breast_cancer, anes96]
  models: [xgboost, column_pfn]
  draws: 3
  split: {max_context_rows: 200, max_query_rows: 100}
confirmatory:
  tasks: [randhie]
  models: [xgboost, column_pfn]
scale:
  tasks: [randhie]
  models: [xgboost, column_pfn]
sequence:
  tasks: [iris, wine]
  models: [transformer_pfn_small, hydra_pfn_joint_small, logistic]
  splits: 3
  rcp_members: [1, 3]
  timing: {max_log2_rows: 6, repeats: 2}
prior:
  tasks: [anes96]
  models: [column_pfn_small, xgboost, ft_transformer]
  experiments: {small: [column_pfn_small], sweep: [column_pfn_small], capacity: [column_pfn_small, column_pfn]}
  floors: {tasks: 24}
  stump_risk: {tasks: 8, context_rows: [4, 16]}
  orbit: {tasks: 2, members: [4]}
ensemble:
  tasks: [anes96]
  models: [column_pfn]
  options: {members: [1, 2], draws: 2, split: {max_context_rows: 64, max_query_rows: 64}}
ordering:
  tasks: [iris]
  models: [hydra_pfn_joint_small, hydra_pfn_joint_small_random, hydra_pfn_small_canonical]
  keys: 2
length:
  tasks: [anes96]
  models: [logistic]
  options: {splits: 2}
audit:
  tasks: [anes96]
  models: [logistic, hydra_pfn_joint_small]
  options: {max_rows: 60}
validation:
  tasks: [iris]
  splits: 1
definitions:
  xgboost: {trees: 10}
  ft_transformer: {max_features: 3}
  column_pfn_small: {subcontexts: {members: 2}}
  column_pfn: {subcontexts: {members: 5}}
recipes:
  column_pfn: &column
    network: {width: 16, heads: 2, layers: 1, basis: 4, readout_width: 8}
    trainer: {steps: 6, evaluate_every: 2}
    held_out_batches: 1
  scalar_pfn: *column
  column_pfn_small: *column
  hydra_pfn_small:
    network: {width: 16, layers: 1, state: 8, feed_forward: 16, head_hidden: 16}
    trainer: {steps: 6, evaluate_every: 2, batch_size: 4, warmup_steps: 2}
    held_out_batches: 1
