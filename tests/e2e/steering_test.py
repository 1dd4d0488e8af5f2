"""`stowage run --steer` and `stowage release` beside the real kube-scheduler."""
import collections
import signal

import live_cluster
from live_cluster import POOL, node, weighted

ZONE = 'topology.kubernetes.io/zone'
COST = 'controller.kubernetes.io/pod-deletion-cost'


def steered(**more):
    return weighted('ratio', {'x': 1, 'y': 1}, schedulerName='default-scheduler', schedulingGates=[{'name': POOL}],
                    terminationGracePeriodSeconds=0, **more)


class Steering(live_cluster.LiveTest):
    def places(self):
        return dict(collections.Counter(pod['spec'].get('nodeName') for pod in self.pods()))

    def add_nodes(self, **cpus):
        """Each is named after its pool and its zone."""
        self.apply(*(node(name, cpu, {POOL: name[0], ZONE: name[1]}) for name, cpu in cpus.items()))

    def test_a_hard_zone_spread_holds(self):
        """Each term has a large node in zone a, which kube-scheduler prefers, and a small one in zone b."""
        spread = {'maxSkew': 1, 'topologyKey': ZONE, 'whenUnsatisfiable': 'DoNotSchedule',
                  'labelSelector': {'matchLabels': {'app': 'web'}}}
        self.add_nodes(xa='16', ya='16', xb='1', yb='1')
        self.start(steer=True)
        for policy, counted in {'Honor': [1], 'Ignore': [0, 1]}.items():
            self.apply(steered(topologySpreadConstraints=[{**spread, 'nodeAffinityPolicy': policy}]))
            self.until(self.places, {})
            self.scale(2)
            self.until(lambda: sum(count for name, count in self.places().items() if name), 2)
            for letter in counted:
                self.assertEqual(len({name[letter] for name in self.places()}), 2, self.places())
        self.until(lambda: 'nodeAffinityPolicy: Ignore' in ' '.join(self.events('WeightsIgnored')))

    def test_a_release_frees_what_a_killed_run_left(self):
        self.add_nodes(xa='16', ya='500m')
        self.apply(steered())
        run = self.start(steer=True)
        self.scale(4)
        self.until(self.places, {'xa': 2, 'ya': 1, None: 1})
        self.until(lambda: sum(COST in pod['metadata']['annotations'] for pod in self.pods()), 3)
        run.end(signal.SIGKILL)
        self.scale(5)
        self.until(self.places, {'xa': 2, 'ya': 1, None: 2})
        self.assertRegex(self.terminal.output('stowage release 2>&1'), '(?s)evicted it.*Deployment default/web')
        self.until(self.places, {'xa': 4, 'ya': 1})
        self.assertNotRegex(str(self.pods()), "deletion-cost'|stowage.dev/term'")
        self.assertIn('nothing to undo', self.terminal.output('stowage release'))


if __name__ == '__main__':
    live_cluster.main()
