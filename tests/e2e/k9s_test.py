"""Looks at k9s in a terminal of tmux."""
import re
import unittest

import harness


class K9s(unittest.TestCase):
    def test_shows_pods_and_nodes_and_follows_changes(self) -> None:
        with harness.stowage_up('-f', 'examples/replicas/cluster.yaml') as terminal:
            def tmux(words: str) -> str:
                return terminal.output(f'tmux -S tmux.socket {words}')

            def expect(pattern: str, count: int) -> None:
                shown = harness.eventually(lambda: len(re.findall(pattern, tmux('capture-pane -p'))) == count)
                self.assertTrue(shown, f'expected {pattern} {count} times on:\n{tmux("capture-pane -p")}')

            # Else it asks the internet for its latest release.
            settings = terminal.home / '.config/k9s/config.yaml'
            settings.parent.mkdir(parents=True)
            settings.write_text('k9s: {skipLatestRevCheck: true}\n')
            terminal.output('stowage advance 1m')
            tmux('new-session -d -x 200 -y 40 k9s --splashless --logFile k9s.log --command pods')
            try:
                expect(r'orders-\S+ .*1/1 +Running', 3)
                terminal.output('kubectl scale deployment orders --replicas=5 && stowage advance 1m')
                expect(r'orders-\S+ .*1/1 +Running', 5)
                tmux('send-keys :nodes Enter')
                expect(r'default-pool\S+ +Ready', 3)
            finally:
                tmux('kill-server')


if __name__ == '__main__':
    harness.main('kubectl', 'k9s', 'tmux')
