"""The functions behind Dagster's programs, which `up` runs in processes that end with it."""

DAEMON = "dagster._daemon.cli:main"
CODE_SERVER = "dagster._cli.api:grpc_command"
WEBSERVER = "dagster_webserver.cli:main"
