"""Stand-ins for a cloud with one node group, `workers`: Cluster API's controllers, and an externalgrpc adapter."""
import concurrent.futures
import contextlib
import itertools
import json
import subprocess
import threading
import time
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, message_factory

from live_cluster import node, thing

CAPACITY = {'cpu': '2', 'memory': '8Gi', 'pods': '110'}
LABELS = {'tier': 'workers', 'topology.kubernetes.io/zone': 'a'}
DELETE_MARK = 'cluster.x-k8s.io/delete-machine'


class MockCloud(contextlib.ExitStack):
    """Its thread does what the cloud would do by itself. Nothing happens there while a test holds `lock`."""

    def __init__(self, test):
        super().__init__()
        self.test = test
        self.lock = threading.RLock()
        self.launches = 'succeed'  # or fail, or hang
        self.launched = []
        self.deleted = []
        self.names = (f'machine-{number}' for number in itertools.count())

    def __enter__(self):
        self.begin()
        stop = threading.Event()

        def run():
            while not stop.wait(0.15):
                with self.lock:
                    self.step()

        self.callback(self.enter_context(concurrent.futures.ThreadPoolExecutor(1)).submit(run).result)
        self.callback(stop.set)
        return self

    def launch(self):
        self.launched.append(next(self.names))
        return self.launched[-1]

    def register(self, name, provider_id=None):
        self.test.call('POST', '/api/v1/nodes', node(name, labels=LABELS, providerID=provider_id or f'mock://{name}'))

    def terminate(self, name):
        self.deleted.append(name)
        self.test.call('DELETE', f'/api/v1/nodes?fieldSelector=metadata.name={name}')


def definition(group, kind, versions, **subresources):
    plural = f'{kind.lower()}s'
    schema = {'openAPIV3Schema': {'type': 'object', 'x-kubernetes-preserve-unknown-fields': True}}
    return thing('CustomResourceDefinition', f'{plural}.{group}', 'apiextensions.k8s.io/v1', spec={
        'group': group, 'scope': 'Namespaced', 'names': {'kind': kind, 'plural': plural},
        'versions': [{'name': name, 'served': is_served, 'storage': name == 'v1beta1', 'schema': schema,
                      'subresources': subresources} for name, is_served in versions.items()]})


class ClusterApi(MockCloud):
    """With v1beta1 the machine's size is in annotations, and with v1beta2 in the infrastructure template."""
    provider = 'clusterapi'

    def __init__(self, test, version='v1beta2', replicas=0):
        super().__init__(test)
        self.version = version
        self.api_version = f'cluster.x-k8s.io/{version}'
        self.path = f'/apis/{self.api_version}/namespaces/default'
        self.replicas = replicas
        self.flags = ['--node-group-auto-discovery=clusterapi:namespace=default,clusterName=ours']

    def begin(self):
        versions = {'v1beta1': True, 'v1beta2': self.version == 'v1beta2'}
        scale = {'specReplicasPath': '.spec.replicas', 'statusReplicasPath': '.status.replicas'}
        infrastructure = 'infrastructure.cluster.x-k8s.io'
        self.test.apply(definition('cluster.x-k8s.io', 'MachineDeployment', versions, scale=scale),
                        definition('cluster.x-k8s.io', 'Machine', versions),
                        definition(infrastructure, 'MockMachineTemplate', {'v1beta1': True}))
        self.test.until(self.is_served)
        self.callback(self.test.call, 'DELETE', f'{self.path}/machines')
        self.callback(self.test.call, 'DELETE', f'{self.path}/machinedeployments')
        templates = f'/apis/{infrastructure}/v1beta1/namespaces/default/mockmachinetemplates'
        self.callback(self.test.call, 'DELETE', templates)

        is_old = self.version == 'v1beta1'
        self.test.call('POST', templates, thing('MockMachineTemplate', 'small', f'{infrastructure}/v1beta1',
                                                status={} if is_old else {'capacity': CAPACITY}))
        ref = {'apiVersion': f'{infrastructure}/v1beta1'} if is_old else {'apiGroup': infrastructure}
        machine = {'failureDomain': 'a', 'infrastructureRef': {**ref, 'kind': 'MockMachineTemplate', 'name': 'small'}}
        size = {'labels': 'tier=workers', **({'cpu': '2', 'memory': '8Gi'} if is_old else {})}
        annotations = {'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size': '0',
                       'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size': '9',
                       **{f'capacity.cluster-autoscaler.kubernetes.io/{key}': value for key, value in size.items()}}
        for name, cluster, replicas in [('workers', 'ours', self.replicas), ('another', 'theirs', 0)]:
            self.test.call('POST', f'{self.path}/machinedeployments', thing(
                'MachineDeployment', name, self.api_version, annotations=annotations,
                spec={'clusterName': cluster, 'replicas': replicas, 'template': {'spec': machine}}))

    def is_served(self):
        groups = {group['name']: group['preferredVersion']['version']
                  for group in self.test.call('GET', '/apis')['groups']}
        return (groups.get('cluster.x-k8s.io') == self.version and 'infrastructure.cluster.x-k8s.io' in groups
                and len(self.test.call('GET', f'/apis/{self.api_version}')['resources']) == 3)

    def target(self):
        return self.test.call('GET', f'{self.path}/machinedeployments/workers')['spec']['replicas']

    def machines(self):
        return self.test.call('GET', f'{self.path}/machines')['items']

    def mark(self, name, value):
        self.test.call('PATCH', f'{self.path}/machines/{name}', {'metadata': {'annotations': {DELETE_MARK: value}}})

    def step(self):
        target, machines = self.target(), self.machines()
        for _ in range(target - len(machines)):
            name = self.launch()
            machine = thing('Machine', name, self.api_version, {'cluster.x-k8s.io/deployment-name': 'workers'})
            machine['metadata']['ownerReferences'] = [
                {'apiVersion': self.api_version, 'kind': 'MachineSet', 'name': 'workers-1', 'uid': '1'}]
            self.test.call('POST', f'{self.path}/machines', machine)
        # The marked first, and then the oldest.
        machines.sort(key=lambda machine: DELETE_MARK not in machine['metadata'].get('annotations', {}))
        for index, machine in enumerate(machines):
            name = machine['metadata']['name']
            if index < len(machines) - target:
                self.test.call('DELETE', f'{self.path}/machines/{name}')
                self.terminate(name)
            elif 'status' not in machine and self.launches != 'hang':
                self.test.call('PATCH', f'{self.path}/machines/{name}', self.finish(name))

    def finish(self, name):
        if self.launches == 'fail':
            failure = {'failureMessage': 'no capacity'}
            return {'status': failure if self.version == 'v1beta1' else {'deprecated': {'v1beta1': failure}}}
        self.register(name)
        return {'spec': {'providerID': f'mock://{name}'}, 'status': {'nodeRef': {'name': name}}}


def certificate(folder, name, authority=None):
    """The paths of a certificate for 127.0.0.1 and of its key."""
    cert, key = folder / f'{name}.crt', folder / f'{name}.key'
    signing = ['-CA', authority[0], '-CAkey', authority[1], '-addext', 'basicConstraints=CA:FALSE'] if authority else []
    subprocess.run(['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes',
                    '-subj', f'/CN={name}', '-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key,
                    *signing], check=True, capture_output=True)
    return cert, key


class GrpcAdapter(MockCloud):
    """With TLS it sends its template as nodeBytes, and without as the older nodeInfo."""
    provider = 'externalgrpc'
    GROUP = 'https://cloud.example/groups/Workers'

    def __init__(self, test, tls=True, replicas=0):
        super().__init__(test)
        self.tls = tls
        self.size = replicas
        self.instances = {}  # by name: creating, running or failed
        self.has_template = True
        self.options = {}  # laid over the defaults
        self.makes_instances = True
        self.increase_takes = 0  # seconds, of which the caller hears nothing
        self.stale_target = None
        self.calls = []
        self.config = test.folder / 'cloud-config'
        self.flags = [f'--cloud-config={self.config}']

    def begin(self):
        folder = self.test.folder
        subprocess.run(['protoc', f'-I{Path(__file__).parent}', f'-o{folder}/descriptors', 'externalgrpc.proto'],
                       check=True)
        file = descriptor_pb2.FileDescriptorSet.FromString((folder / 'descriptors').read_bytes()).file[0]
        self.types = {name.split('.')[-1]: kind for name, kind in message_factory.GetMessages([file]).items()}
        handlers = {method.name: self.handler(method) for method in file.service[0].method}
        server = grpc.server(self.enter_context(concurrent.futures.ThreadPoolExecutor(8)),
                             [grpc.method_handlers_generic_handler(f'{file.package}.CloudProvider', handlers)])
        settings = {'grpc_timeout': '2s'}
        if self.tls:
            self.authority = certificate(folder, 'authority')
            cert, key = certificate(folder, 'server', self.authority)
            port = server.add_secure_port('127.0.0.1:0', grpc.ssl_server_credentials(
                [(key.read_bytes(), cert.read_bytes())], self.authority[0].read_bytes(), require_client_auth=True))
            cert, key = certificate(folder, 'client', self.authority)
            settings.update(cert=str(cert), key=str(key), cacert=str(self.authority[0]))
        else:
            port = server.add_insecure_port('127.0.0.1:0')
        self.config.write_text(json.dumps({'address': f'127.0.0.1:{port}', **settings}))
        server.start()
        self.callback(lambda: server.stop(0).wait())

    def handler(self, method):
        request_type, response_type = (self.types[name.split('.')[-1]]
                                       for name in (method.input_type, method.output_type))

        def handle(request, context):
            self.calls.append(method.name)
            if getattr(request, 'id', self.GROUP) != self.GROUP:
                context.abort(grpc.StatusCode.NOT_FOUND, 'no such group')
            if method.name == 'NodeGroupIncreaseSize':
                time.sleep(self.increase_takes)
            with self.lock:
                return response_type(**getattr(self, method.name)(request, context) or {})

        return grpc.unary_unary_rpc_method_handler(handle, request_type.FromString, response_type.SerializeToString)

    def target(self):
        return self.size

    def step(self):
        while self.makes_instances and len(self.instances) < self.size:
            self.instances[self.launch()] = 'creating'
        for name, state in self.instances.items():
            if state == 'creating' and self.launches == 'succeed':
                self.register(name)
            if state == 'creating' and self.launches != 'hang':
                self.instances[name] = 'running' if self.launches == 'succeed' else 'failed'

    def Refresh(self, request, context):
        pass

    def NodeGroups(self, request, context):
        return {'nodeGroups': [{'id': self.GROUP, 'maxSize': 9, 'debug': 'unused'}]}

    def NodeGroupForNode(self, request, context):
        return {'nodeGroup': {'id': self.GROUP if request.node.name in self.instances else ''}}

    def NodeGroupTargetSize(self, request, context):
        return {'targetSize': self.size if self.stale_target is None else self.stale_target}

    def NodeGroupNodes(self, request, context):
        error = {'errorCode': 'STOCKOUT', 'errorMessage': 'no capacity', 'instanceErrorClass': 1}
        statuses = {'creating': {'instanceState': 'instanceCreating'}, 'running': {'instanceState': 'instanceRunning'},
                    'failed': {'instanceState': 'instanceCreating', 'errorInfo': error}}
        return {'instances': [{'id': f'mock://{name}', 'status': statuses[state]}
                              for name, state in self.instances.items()]}

    def NodeGroupTemplateNodeInfo(self, request, context):
        if not self.has_template:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, 'no templates')
        room = {name: self.types['Quantity'](string=amount) for name, amount in CAPACITY.items()}
        template = self.types['Node'](metadata={'labels': LABELS}, status={'capacity': room, 'allocatable': room})
        return {'nodeBytes': template.SerializeToString()} if self.tls else {'nodeInfo': template}

    def NodeGroupGetOptions(self, request, context):
        request.defaults.MergeFrom(self.types['Options'](**self.options))
        return {'nodeGroupAutoscalingOptions': request.defaults}

    def NodeGroupIncreaseSize(self, request, context):
        self.size += request.delta

    def NodeGroupDecreaseTargetSize(self, request, context):
        if not len(self.instances) <= self.size + request.delta < self.size:
            context.abort(grpc.StatusCode.UNKNOWN, 'that would delete an instance')
        self.size += request.delta

    def NodeGroupDeleteNodes(self, request, context):
        for doomed in request.nodes:
            name = doomed.providerID.removeprefix('mock://')
            del self.instances[name]
            self.size -= 1
            self.terminate(name)
