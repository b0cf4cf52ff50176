tasks:
  executor_class: provision.cli.Executor
