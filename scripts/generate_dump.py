#!/usr/bin/env python3
"""Prints a made-up cluster as `kubectl get nodes,deploy,rs,sts,ds,jobs,pods -A` would, every pod in full.

    scripts/generate_dump.py --pods 150000 > dump.json
    /usr/bin/time -v build/stowage simulate -f dump.json --for 0s -o csv > /dev/null

There are 30 pods for each node. A tenth belong to DaemonSets, a twentieth each to StatefulSets and Jobs, the rest to
Deployments of 2 to 200 replicas. A third of the workloads have a sidecar. The same flags give the same bytes.
"""
import argparse
import json
import random
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from typing import Any

Object = dict[str, Any]
PODS_PER_NODE = 30
DAEMONS = ("kube-proxy", "log-agent", "node-exporter")
START = 1_742_000_000
# An object is printed once with @NAME@ in place of what differs between its copies.
BLANK = re.compile(r"@(\w+)@")


def yaml_lines(value: Any, indent: str) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, child in sorted(value.items()):
            if isinstance(child, (dict, list)) and child:
                yield f"{indent}{key}:"
                yield from yaml_lines(child, indent + "  " if isinstance(child, dict) else indent)
            else:
                yield f"{indent}{key}: {next(yaml_lines(child, ''))}"
    elif isinstance(value, list) and value:
        for child in value:
            first, *rest = yaml_lines(child, indent + "  ")
            yield f"{indent}- {first.lstrip()}"
            yield from rest
    else:
        plain = isinstance(value, str) and re.fullmatch(r"(?!True|False|true|false)[A-Za-z/][\w./@-]*", value)
        yield indent + (str(value) if plain else json.dumps(value))


# What opens the list, parts its items and closes it, and how an item is written.
FORMATS: dict[str, tuple[str, str, str, Callable[[Object], str]]] = {
    "json": ('{\n    "apiVersion": "v1",\n    "items": [\n', ",\n", '\n    ],\n    "kind": "List"\n}\n',
             lambda item: " " * 8 + json.dumps(item, indent=4, sort_keys=True).replace("\n", "\n" + " " * 8)),
    "compact": ('{"apiVersion":"v1","items":[', ",", '],"kind":"List"}\n',
                lambda item: json.dumps(item, separators=(",", ":"), sort_keys=True)),
    "yaml": ("apiVersion: v1\nitems:\n", "\n", "\nkind: List\n", lambda item: "\n".join(yaml_lines([item], ""))),
}


def node() -> Object:
    amounts = {"cpu": "32", "memory": "131900416Ki", "pods": "110", "ephemeral-storage": "98831908Ki"}
    states = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
    labels = {"kubernetes.io/hostname": "@node@", "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
              "topology.kubernetes.io/zone": "us-central1-@zone@", "topology.kubernetes.io/region": "us-central1",
              "node.kubernetes.io/instance-type": "n2-standard-32", "cloud.google.com/gke-nodepool": "pool-@pool@"}
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": "@node@", "uid": "@uid@", "resourceVersion": "@version@", "labels": labels,
                         "creationTimestamp": "@created@", "annotations": {"node.alpha.kubernetes.io/ttl": "300"}},
            "spec": {"providerID": "gce://shop/us-central1-@zone@/@node@"},
            "status": {"allocatable": amounts, "capacity": amounts,
                       "addresses": [{"type": "InternalIP", "address": "@host@"}],
                       "conditions": [{"type": name, "status": state, "lastHeartbeatTime": "@ready@",
                                       "lastTransitionTime": "@created@"} for name, state in states.items()],
                       "images": [{"names": [f"registry.example/base/image-{i}:1.0"], "sizeBytes": 10**7 * (i + 1)}
                                  for i in range(20)],
                       "nodeInfo": {"kubeletVersion": "v1.34.1", "operatingSystem": "linux", "architecture": "amd64"}}}


def container(name: str, image: str, cpu: int) -> Object:
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "timeoutSeconds": 1, "periodSeconds": 10,
             "successThreshold": 1, "failureThreshold": 3}
    return {"name": name, "image": f"registry.example/shop/{image}:1.27.3", "imagePullPolicy": "IfNotPresent",
            "env": [{"name": "PORT", "value": "8080"}, {"name": "LOG_LEVEL", "value": "info"},
                    {"name": "POD", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}}],
            "ports": [{"containerPort": 8080, "protocol": "TCP"}], "readinessProbe": probe, "livenessProbe": probe,
            "resources": {"requests": {"cpu": f"{cpu}m", "memory": f"{3 * cpu}Mi"}, "limits": {"memory": "4Gi"}},
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}


def pod_status(containers: list[Object], mount: Object) -> Object:
    times = {"PodReadyToStartContainers": "@started@", "Initialized": "@created@", "Ready": "@ready@",
             "ContainersReady": "@ready@", "PodScheduled": "@created@"}
    return {"phase": "Running", "qosClass": "Burstable", "startTime": "@created@", "hostIP": "@host@",
            "hostIPs": [{"ip": "@host@"}], "podIP": "@ip@", "podIPs": [{"ip": "@ip@"}],
            "conditions": [{"type": name, "status": "True", "lastProbeTime": None, "lastTransitionTime": when}
                           for name, when in times.items()],
            "containerStatuses": [
                {"name": c["name"], "ready": True, "started": True, "restartCount": 0, "lastState": {},
                 "state": {"running": {"startedAt": "@started@"}}, "image": c["image"],
                 "imageID": c["image"].replace(":1.27.3", "@sha256:" + "87cb88c7d75ba46d" * 4),
                 "containerID": f"containerd://@container@{i}",
                 "volumeMounts": [mount | {"recursiveReadOnly": "Disabled"}]} for i, c in enumerate(containers)]}


def pod(owner: Object) -> Object:
    kind, name, template = owner["kind"], owner["metadata"]["name"], owner["spec"]["template"]
    token = "kube-api-access-@token@"
    mount = {"name": token, "readOnly": True, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
    sources = [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
               {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
               {"downwardAPI": {"items": [{"path": "namespace",
                                           "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]
    spec = template["spec"] | {
        "containers": [c | {"volumeMounts": [mount]} for c in template["spec"]["containers"]],
        "volumes": [{"name": token, "projected": {"defaultMode": 420, "sources": sources}}],
        "nodeName": "@node@", "enableServiceLinks": True, "preemptionPolicy": "PreemptLowerPriority", "priority": 0,
        "serviceAccount": "default", "serviceAccountName": "default",
        "tolerations": [{"key": f"node.kubernetes.io/{state}", "operator": "Exists", "effect": "NoExecute",
                         "tolerationSeconds": 300} for state in ("not-ready", "unreachable")]}
    labels = dict(template["metadata"]["labels"])
    if kind == "DaemonSet":
        terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["@node@"]}]}]
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    if kind == "StatefulSet":
        labels |= {"statefulset.kubernetes.io/pod-name": f"{name}-@suffix@", "apps.kubernetes.io/pod-index": "@suffix@"}
        spec |= {"hostname": f"{name}-@suffix@", "subdomain": name}
    reference = {"apiVersion": owner["apiVersion"], "kind": kind, "name": name, "uid": owner["metadata"]["uid"],
                 "controller": True, "blockOwnerDeletion": True}
    return {"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": pod_status(spec["containers"], mount),
            "metadata": {"name": f"{name}-@suffix@", "generateName": f"{name}-", "uid": "@uid@", "labels": labels,
                         "namespace": owner["metadata"]["namespace"], "resourceVersion": "@version@",
                         "creationTimestamp": "@created@", "ownerReferences": [reference],
                         "annotations": template["metadata"]["annotations"]}}


class Dump:
    def __init__(self, pods: int, write: Callable[[Object], str]) -> None:
        self.pods, self.nodes, self.write = pods, max(1, pods // PODS_PER_NODE), write
        self.random = random.Random(pods)
        self.serial = 0

    def uid(self) -> str:
        digits = f"{self.random.getrandbits(128):032x}"
        return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))

    def suffix(self, number: int) -> str:
        letters = "bcdfghjklmnpqrstvwxz2456789"
        return "".join(letters[number * 7_368_787 // 27**i % 27] for i in range(5))

    def copy(self, parts: list[str], index: int, suffix: str = "") -> str:
        self.serial += 1
        created = START + self.random.randrange(10**6)
        values = {name: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(created + delay))
                  for name, delay in (("created", 0), ("started", 2), ("ready", 11))}
        values |= {"node": f"node-{index}", "zone": "abc"[index % 3], "pool": str(index // 2400), "uid": self.uid(),
                   "host": f"10.0.{index // 250}.{index % 250}", "version": str(1000 + 37 * self.serial),
                   "ip": f"10.{4 + self.serial // 62500}.{self.serial // 250 % 250}.{self.serial % 250}",
                   "suffix": suffix or self.suffix(self.serial), "token": self.suffix(self.serial + 99_991),
                   "container": f"{self.random.getrandbits(252):063x}"}
        return "".join(values[part] if i % 2 else part for i, part in enumerate(parts))

    def workload(self, kind: str, name: str, replicas: int) -> Object:
        app = name.removesuffix("-7b45cd544d")
        labels = {"app": app} | ({"pod-template-hash": "7b45cd544d"} if kind == "ReplicaSet" else {})
        containers = [container("main", app, 10 * self.random.randint(5, 33))]
        if self.random.randrange(3) == 0:
            containers.append(container("proxy", "proxy", 50))
        template = {"metadata": {"labels": labels, "annotations": {"prometheus.io/scrape": "true"}},
                    "spec": {"containers": containers, "dnsPolicy": "ClusterFirst", "securityContext": {},
                             "restartPolicy": "OnFailure" if kind == "Job" else "Always",
                             "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30}}
        counts: dict[str, Object] = {"DaemonSet": {}, "Job": {"parallelism": replicas, "completions": replicas},
                                     "StatefulSet": {"replicas": replicas, "serviceName": name}}
        return {"apiVersion": "batch/v1" if kind == "Job" else "apps/v1", "kind": kind,
                "metadata": {"name": name, "namespace": f"team-{self.random.randrange(40)}", "uid": self.uid(),
                             "creationTimestamp": "2025-03-01T00:00:00Z", "generation": 1, "labels": labels},
                "spec": {"selector": {"matchLabels": labels}, "template": template}
                | counts.get(kind, {"replicas": replicas})}

    def deployment_of(self, replica_set: Object) -> Object:
        labels = {"app": replica_set["metadata"]["labels"]["app"]}
        template = replica_set["spec"]["template"]
        metadata = replica_set["metadata"] | {"name": labels["app"], "uid": self.uid(), "labels": labels}
        replica_set["metadata"]["ownerReferences"] = [
            {"apiVersion": "apps/v1", "kind": "Deployment", "name": labels["app"], "uid": metadata["uid"],
             "controller": True}]
        return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
                "spec": {"replicas": replica_set["spec"]["replicas"], "selector": {"matchLabels": labels},
                         "template": template | {"metadata": template["metadata"] | {"labels": labels}}}}

    def items(self) -> Iterator[str]:
        parts = BLANK.split(self.write(node()))
        yield from (self.copy(parts, index) for index in range(self.nodes))
        owners = [(self.workload("DaemonSet", name, 0), self.nodes) for name in DAEMONS]
        left = self.pods - len(DAEMONS) * self.nodes
        while left > 0:
            kind = self.random.choices(("ReplicaSet", "StatefulSet", "Job"), (16, 1, 1))[0]
            replicas = min(left, round(2 * 100 ** self.random.random()))
            name = f"app-{len(owners)}" + ("-7b45cd544d" if kind == "ReplicaSet" else "")
            owners.append((self.workload(kind, name, replicas), replicas))
            left -= replicas
        yield from (self.write(self.deployment_of(owner)) for owner, _ in owners if owner["kind"] == "ReplicaSet")
        yield from (self.write(owner) for owner, _ in owners)
        for owner, replicas in sorted(owners, key=lambda pair: str(pair[0]["metadata"]["namespace"])):
            parts = BLANK.split(self.write(pod(owner)))
            for i in range(replicas):
                yield self.copy(parts, self.serial % self.nodes, str(i) if owner["kind"] == "StatefulSet" else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pods", type=int, default=150_000)
    parser.add_argument("--format", choices=FORMATS, default="json", help="compact is JSON without white space")
    parser.add_argument("--shuffle", action="store_true", help="in random order, which no kubectl prints")
    flags = parser.parse_args()
    before, between, after, write = FORMATS[flags.format]
    items = Dump(flags.pods, write).items()
    if flags.shuffle:
        items = iter(sorted(items, key=lambda item: zlib.crc32(item.encode())))
    for item in items:
        sys.stdout.write(before + item)
        before = between
    sys.stdout.write(after)


if __name__ == "__main__":
    main()
