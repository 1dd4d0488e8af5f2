"""The providers clusterapi and externalgrpc, on a real control plane with a mock of the cloud."""
import signal

import harness
import live_cluster
from live_cluster import deployment, node, pod_spec, thing
from mock_clouds import LABELS, ClusterApi, GrpcAdapter, certificate

STEADY = '--scale-down-enabled=false'


def web(replicas):
    """Two of its pods fill a node. There are no kubelets to end them."""
    return deployment('web', replicas, pod_spec('900m', nodeSelector=LABELS, terminationGracePeriodSeconds=0))


class Providers(live_cluster.LiveTest):
    def start_on(self, cloud, *flags, **values):
        return self.start(*cloud.flags, *flags, provider=cloud.provider, **values)

    def node_names(self):
        return sorted(item['metadata']['name'] for item in self.nodes())

    def placed(self):
        return sum('nodeName' in pod['spec'] for pod in self.pods())

    def has_event(self, reason, text):
        return any(text in message for message in self.events(reason))

    def grows_from_zero_and_shrinks(self, cloud, *flags):
        # Its label names the pool, and it is empty, yet it is none of the cloud's.
        self.apply(node('outsider', labels={live_cluster.POOL: 'workers'}, providerID='other://outsider'), web(5))
        outsider = self.call('GET', '/api/v1/nodes/outsider')
        process = self.start_on(cloud, *flags)
        self.until(self.placed, 5)
        self.assertEqual(cloud.target(), 3)
        self.scale(0)
        self.until(self.node_names, ['outsider'])
        self.assertEqual((cloud.target(), len(cloud.launched)), (0, 3))
        self.assertEqual(self.call('GET', '/api/v1/nodes/outsider')['metadata']['resourceVersion'],
                         outsider['metadata']['resourceVersion'])
        self.assertEqual(process.end(), 0)

    def withdraws_a_failed_launch(self, cloud):
        self.apply(web(2))
        self.start_on(cloud, STEADY)
        self.until(self.placed, 2)
        cloud.launches = 'fail'
        self.scale(4)
        self.until(lambda: cloud.deleted[:1], ['machine-1'])
        cloud.launches = 'succeed'
        self.until(self.placed, 4)
        self.assertTrue(self.has_event('FailedToScaleUpGroup', 'no capacity'))
        self.assertEqual(cloud.target(), 2)
        self.assertNotIn('machine-0', cloud.deleted)

    def asks_once_across_a_kill(self, cloud, has_asked):
        cloud.launches = 'hang'
        self.apply(web(4))
        first = self.start_on(cloud, STEADY)
        self.until(has_asked)
        first.end(signal.SIGKILL)
        second = self.start_on(cloud, STEADY)
        self.scale(6)
        self.until(lambda: 'size set to 3' in second.log())
        cloud.launches = 'succeed'
        self.until(self.placed, 6)
        self.assertEqual((cloud.target(), len(cloud.launched)), (3, 3))

    def test_cluster_api_v1beta2_in_a_management_cluster_grows_and_shrinks(self):
        management = self.chart_kubeconfig('management', {'provider': 'clusterapi'})
        self.grows_from_zero_and_shrinks(self.enterContext(ClusterApi(self)), f'--cloud-config={management}')

    def test_cluster_api_v1beta1_withdraws_a_failed_launch(self):
        self.withdraws_a_failed_launch(self.enterContext(ClusterApi(self, 'v1beta1')))

    def test_cluster_api_asks_once_across_a_kill(self):
        cloud = self.enterContext(ClusterApi(self))
        self.asks_once_across_a_kill(cloud, lambda: cloud.target() == 2)

    def test_cluster_api_spares_a_busy_node_that_a_killed_process_had_marked(self):
        cloud = self.enterContext(ClusterApi(self, replicas=2))
        self.until(self.node_names, ['machine-0', 'machine-1'])
        cloud.mark('machine-0', 'stowage')
        self.apply(thing('Pod', 'busy', spec=pod_spec('1500m', nodeName='machine-0')))
        self.start_on(cloud)
        self.until(lambda: cloud.deleted, ['machine-1'])
        self.assertEqual([machine['metadata'].get('annotations') for machine in cloud.machines()], [None])

    def test_cluster_api_scales_nothing_in_a_dry_run_or_among_several_clusters(self):
        cloud = self.enterContext(ClusterApi(self))
        self.apply(web(2))
        unsure = self.start(provider='clusterapi')
        dry = self.start_on(cloud, f'--cloud-config={self.kubeconfig}', release='dry', dryRun=True)
        self.until(lambda: 'several clusters' in unsure.log() and 'would resize' in dry.log())
        deployments = self.call('GET', f'{cloud.path}/machinedeployments')['items']
        self.assertEqual([item['metadata']['generation'] for item in deployments], [1, 1])

    def test_grpc_grows_and_shrinks(self):
        self.grows_from_zero_and_shrinks(self.enterContext(GrpcAdapter(self)))

    def test_grpc_without_tls_withdraws_a_failed_launch(self):
        self.withdraws_a_failed_launch(self.enterContext(GrpcAdapter(self, tls=False)))

    def test_grpc_asks_once_across_a_kill_in_the_middle_of_the_call(self):
        cloud = self.enterContext(GrpcAdapter(self))
        cloud.increase_takes = 1.2
        self.asks_once_across_a_kill(cloud, lambda: 'NodeGroupIncreaseSize' in cloud.calls)

    def test_grpc_repeats_neither_a_call_that_timed_out_nor_one_that_its_reports_lag_behind(self):
        cloud = self.enterContext(GrpcAdapter(self))
        cloud.increase_takes, cloud.launches = 3.5, 'hang'
        self.apply(web(2))
        process = self.start_on(cloud, STEADY)
        self.until(lambda: 'a call to the provider failed' in process.log() and cloud.target() == 1)
        cloud.increase_takes, cloud.stale_target = 0, 1
        self.scale(4)
        self.until(cloud.target, 2)
        reports = cloud.calls.count('NodeGroupTargetSize')
        self.until(lambda: cloud.calls.count('NodeGroupTargetSize') > reports + 4)
        cloud.launches = 'succeed'
        self.until(self.placed, 4)
        self.assertEqual((cloud.target(), cloud.calls.count('NodeGroupIncreaseSize')), (2, 2))

    def test_grpc_withdraws_what_never_registers_but_not_from_another_cluster_or_under_another_id(self):
        cloud = self.enterContext(GrpcAdapter(self))
        with cloud.lock:
            cloud.makes_instances, cloud.size, cloud.instances = False, 4, {'known': 'running', 'mute': 'running'}
        refused = self.start_on(cloud, STEADY, '--max-node-provision-time=1s')
        self.assertEqual(refused.popen.wait(harness.PATIENCE), 2)
        self.assertIn('none is a node of this cluster', self.processes.pop().log())

        cloud.register('known')
        process = self.start_on(cloud, STEADY, '--max-node-provision-time=1s')
        self.until(cloud.target, 1)
        self.until(lambda: self.has_event('DeleteUnregistered', 'mock://mute') and 'mock://mute' in process.log())
        with cloud.lock:
            cloud.register('disguised', 'mock:///a/disguised')
            cloud.size, cloud.instances['disguised'] = 2, 'running'
        self.until(lambda: 'lists no instance with its provider ID' in process.log())
        self.assertEqual((cloud.target(), cloud.deleted), (2, ['mute']))

    def test_grpc_scales_a_zero_or_max_group_as_a_whole(self):
        cloud = self.enterContext(GrpcAdapter(self))
        cloud.options = {'zeroOrMaxNodeScaling': True}
        self.apply(web(1))
        self.start_on(cloud)
        self.until(lambda: (len(self.nodes()), self.placed()), (9, 1))
        self.scale(0)
        self.until(self.node_names, [])
        self.assertEqual((cloud.calls.count('NodeGroupIncreaseSize'), cloud.calls.count('NodeGroupDeleteNodes')),
                         (1, 1))

    def test_grpc_refuses_a_wrong_certificate_and_a_declared_pool_stands_in_for_a_template(self):
        cloud = self.enterContext(GrpcAdapter(self))
        cloud.has_template = False
        certificate(self.folder, 'client', certificate(self.folder, 'stranger'))
        self.apply(web(6), thing('NodePool', 'workers', 'stowage.dev/v1alpha1', spec={
            'allocatable': {'cpu': '2', 'memory': '8Gi'}, 'labels': LABELS, 'maxNodes': 2}))
        process = self.start_on(cloud, STEADY)
        self.until(lambda: 'a call to the provider failed' in process.log())
        self.assertEqual(cloud.calls, [])
        certificate(self.folder, 'client', cloud.authority)
        self.until(self.placed, 4)
        self.until(lambda: self.call('GET', '/apis/stowage.dev/v1alpha1/nodepools/workers').get('status'),
                   {'nodes': 2, 'targetNodes': 2})


if __name__ == '__main__':
    live_cluster.main()
