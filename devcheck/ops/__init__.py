"""What is known of each op, in terms of aten's arguments. docs/ops.md says how to add one."""
