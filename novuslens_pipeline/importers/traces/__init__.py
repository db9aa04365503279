"""OTLP and Jaeger traces."""
