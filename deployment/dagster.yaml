# A Dagster instance for several machines. See docs/deployment.md.
storage:
  postgres:
    postgres_url: {env: DAGSTER_POSTGRES_URL}

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: DAGSTER_REDIS_URL}
    backend: {env: DAGSTER_REDIS_URL}
    default_queue: dagster

run_coordinator:
  module: dagster
  class: QueuedRunCoordinator
  config:
    # Two workers with two slots each. Raise it as you add workers.
    max_concurrent_runs: 4
    dequeue_interval_seconds: 1

# Frees the place in the queue of a run whose message was lost.
run_monitoring: {enabled: true, start_timeout_seconds: 3600}

sensors: {use_threads: true, num_workers: 4}
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
telemetry: {enabled: false}
nux: {enabled: false}
