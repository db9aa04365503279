"""Small Backstage catalogs."""

import yaml


def entity(kind, name, namespace="default", **spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "backstage.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def send(bench, *entities):
    return bench.send("backstage", yaml.safe_dump_all(entities), "catalog.yaml")
