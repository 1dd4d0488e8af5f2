"""Runs each command of differential/commands.sh against `stowage up` and a real control plane, and compares."""
import difflib
import re
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor

import harness
from control_plane import control_plane

FOLDER = harness.ROOT / 'tests/e2e/differential'
# Real controllers act a moment after the write, so a command that only reads is repeated until the two agree.
ONLY_READS = re.compile(r'kubectl (get|describe|explain|api-resources|rollout history) [^|]*(\| (?!kubectl)[^|]*)*$')
SECONDS_TO_SETTLE = 20
# With so many failures, the rest are not waited for.
FAILURES_WAITED_FOR = 5


def commands() -> list[str]:
    lines = (FOLDER / 'commands.sh').read_text().replace('\\\n', '').splitlines()
    return [line for line in lines if line and not line.startswith('#')]


def transcript(terminal: harness.Terminal, command: str) -> list[str]:
    status, text = terminal.run(command)
    return [*harness.normalised(text).splitlines(), f'exit status {status}']


class Differential(unittest.TestCase):
    def compare(self, real: harness.Terminal, ours: harness.Terminal) -> list[str]:
        failures: list[str] = []
        with ThreadPoolExecutor(2) as threads:
            for line in commands():
                # So that a mistake in the script does not pass by failing on both sides.
                command = line.removeprefix('! ')
                outputs: list[list[str]] = []

                def agree() -> bool:
                    outputs[:] = threads.map(transcript, [real, ours], [command] * 2)
                    return outputs[0] == outputs[1] and (outputs[0][-1] == 'exit status 0') == (command == line)

                patience = SECONDS_TO_SETTLE if len(failures) < FAILURES_WAITED_FOR else 1
                if not harness.eventually(agree, patience if ONLY_READS.match(command) else 0):
                    difference = list(difflib.unified_diff(outputs[0], outputs[1], 'real', 'stowage', lineterm=''))
                    failures.append('\n'.join([f'$ {line}', *(difference or ['on both sides:', *outputs[0]])]))
        return failures

    def test_the_script_is_long_enough(self) -> None:
        self.assertGreaterEqual(sum(bool(re.search(r'\b(kubectl|helm) ', line)) for line in commands()), 150)

    def test_outputs_match(self) -> None:
        # With no nodes that take them, pods wait on both sides, and it does not show that only one has kubelets.
        with harness.scratch_folder() as folder, control_plane(folder / 'plane', controllers=True) as kubeconfig, \
                harness.stowage_up('--autoscale=false') as ours:
            real = harness.Terminal(folder / 'home', kubeconfig)
            for terminal in (real, ours):
                shutil.copytree(FOLDER, terminal.home, dirs_exist_ok=True)
            failures = self.compare(real, ours)
        if failures:
            self.fail('\n\n'.join([f'{len(failures)} of {len(commands())} commands differ', *failures]))


if __name__ == '__main__':
    harness.main('kubectl', 'helm', 'etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler')
