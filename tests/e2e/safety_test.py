"""The checks and limits of `stowage run`, and its Helm chart, on a real control plane."""
import datetime
import json
import socket
import subprocess

import harness
import live_cluster
from live_cluster import LEASES, deployment, pod_spec, pool, thing

CHART = harness.ROOT / 'charts/stowage'


class Safety(live_cluster.LiveTest):
    def pause(self, value):
        self.call('PATCH', '/api/v1/namespaces/kube-system',
                  {'metadata': {'annotations': {'stowage.dev/paused': value}}})

    def test_it_refuses_missing_rights_and_a_job_that_is_held(self):
        reader = self.start('--dry-run=false', dryRun=True)
        self.assertEqual(reader.popen.wait(harness.PATIENCE), 2)
        self.assertIn('create pods/binding', reader.log())

        now = datetime.datetime.now(datetime.timezone.utc).strftime('%Y-%m-%dT%H:%M:%S.%fZ')
        self.call('POST', LEASES, thing('Lease', 'cluster-autoscaler', 'coordination.k8s.io/v1', spec={
            'holderIdentity': 'stock', 'leaseDurationSeconds': 600, 'renewTime': now}))
        self.addCleanup(self.call, 'DELETE', f'{LEASES}/cluster-autoscaler')
        second = self.start(provider='simulated')
        self.assertEqual(second.popen.wait(harness.PATIENCE), 2)
        self.assertIn('stock holds the Lease kube-system/cluster-autoscaler', second.log())

    def test_a_pause_calls_off_a_drain_and_deletions_keep_to_their_limit(self):
        def cordoned():
            return sum(bool(item['spec'].get('unschedulable')) for item in self.nodes())

        self.apply(pool('a', 0, 4, initialNodes=3))
        self.start('--node-delete-delay-after-taint=5s', '--max-node-deletions-per-minute=1', provider='simulated')
        self.until(cordoned, 1)
        self.pause('true')
        self.addCleanup(self.pause, None)
        self.until(cordoned, 0)
        self.apply(deployment('web', 1))
        self.until(self.counts, ({'a': 1}, {'a': 3}))
        self.pause(None)
        self.until(lambda: 'max-node-deletions-per-minute=1' in self.processes[0].log())
        self.assertEqual((len(self.nodes()), len(self.events('DeletedByStowage'))), (2, 1))

    def test_the_admission_policy_narrows_the_rights_on_pods(self):
        self.apply(thing('Pod', 'web', spec=pod_spec()))
        kubectl = f'kubectl --kubeconfig {self.chart_kubeconfig("stowage", {"steer": "true"})} -n default'
        change = {'metadata': {'labels': {'app': 'other'}}}
        for words, refusal in {'run other --image=nginx': 'only placeholder pods',
                               'create priorityclass other --value=5': 'only the PriorityClass'}.items():
            self.until(lambda: refusal in self.terminal.run(f'{kubectl} {words} --dry-run=server')[1])
        # kubectl would get the pod first, which the role does not allow.
        account = json.loads((self.folder / 'stowage.kubeconfig').read_text())
        with self.assertRaisesRegex(AssertionError, 'may change only'):
            self.call('PATCH', f'{live_cluster.PODS}/web', change, account)

    def test_the_uninstall_hook_stops_the_deployment_and_lifts_the_gates(self):
        self.apply(thing('Pod', 'web', spec=pod_spec(schedulingGates=[{'name': live_cluster.POOL}])))
        helm = f'helm template hooked {CHART} -n kube-system --set steer=true,priorityClassName='
        self.terminal.output(f'{helm} | kubectl apply -f -')
        self.addCleanup(self.terminal.output, f'{helm} | kubectl delete --wait=false -f -')
        job = self.call('GET', '/apis/batch/v1/namespaces/kube-system/jobs/hooked-release')
        self.assertEqual(job['metadata']['annotations']['helm.sh/hook'], 'pre-delete')
        (container,) = job['spec']['template']['spec']['containers']
        kubeconfig = self.account_kubeconfig('hooked-release')
        self.terminal.output(f'stowage {" ".join(container["args"])} --kubeconfig {kubeconfig}')
        stopped = self.call('GET', '/apis/apps/v1/namespaces/kube-system/deployments/hooked')
        self.assertEqual((stopped['spec']['replicas'], self.pods()[0]['spec'].get('schedulingGates')), (0, None))

    def test_a_socks_proxy_is_given_the_name_whatever_no_proxy_says(self):
        with socket.create_server(('127.0.0.1', 0)) as proxy:
            proxy.settimeout(harness.PATIENCE)
            cluster = {'server': 'https://localhost:1', 'proxy-url': f'socks5://127.0.0.1:{proxy.getsockname()[1]}'}
            path = self.folder / 'proxied.kubeconfig'
            path.write_text(json.dumps({**self.config, 'clusters': [{'name': 'real', 'cluster': cluster}]}))
            command = ['env', 'NO_PROXY=*', 'stowage', 'snapshot', f'--kubeconfig={path}']
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                try:
                    with proxy.accept()[0] as connection:
                        connection.recv(64)
                        connection.sendall(b'\5\0')
                        self.assertIn(b'localhost', connection.recv(64))
                finally:
                    process.kill()


if __name__ == '__main__':
    live_cluster.main()
