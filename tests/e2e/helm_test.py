"""Takes the chart of `helm create` through its life, waiting for its simulated pods at each step."""
import unittest

import harness


class Helm(unittest.TestCase):
    def test_install_upgrade_rollback_uninstall(self) -> None:
        with harness.stowage_up() as terminal:
            def release() -> str:
                return terminal.output('kubectl get deployment site-chart -n web -o '
                                       'jsonpath="{.status.readyReplicas} {.spec.template.spec.containers[0].image}"')

            def helm(words: str) -> str:
                return terminal.output(f'helm {words} -n web --wait --timeout={harness.PATIENCE}s')

            terminal.output('helm create chart')
            # The pool may have to grow first, which takes a minute of the cluster's time.
            terminal.output('kubectl run first --image=nginx && stowage advance 5m')
            self.assertIn('STATUS: deployed', helm('install site ./chart --create-namespace --set image.tag=1'))
            self.assertEqual(release(), '1 nginx:1')

            self.assertIn('REVISION: 2', helm('upgrade site ./chart --set image.tag=2,replicaCount=2'))
            self.assertEqual(release(), '2 nginx:2')

            helm('rollback site 1')
            self.assertEqual(release(), '1 nginx:1')
            self.assertIn('Rollback to 1', terminal.output('helm history site -n web'))

            helm('uninstall site')
            terminal.output('stowage advance 1m')
            self.assertEqual(terminal.output('kubectl get all,secrets -n web -o name'), '')


if __name__ == '__main__':
    harness.main('kubectl', 'helm')
