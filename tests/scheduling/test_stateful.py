import math
import sys

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from pathplugin import SchedulerConfig, find_path
from pathplugin.scheduling import workers
from tests.scenes import SCENES, checked_tick, finish, scheduler_on, seeds

configs = st.builds(
    SchedulerConfig,
    node_budget=st.sampled_from([3, 30, 300, 20_000]),
    policy=st.sampled_from(["balanced", "round_robin", "fifo"]),
    max_searches=st.sampled_from([1, 2, 3, 64]),
    workers=st.sampled_from([0, 1, 3]),
)


class Game(RuleBasedStateMachine):
    """Checks each result against the oracle at the moment that it is delivered."""

    scheduler = None

    @initialize(kind=st.sampled_from([*SCENES]), seed=seeds, config=configs)
    def start(self, kind, seed, config):
        self.interval, self.short = sys.getswitchinterval(), workers.SHORT
        workers.SHORT = seed % 2 * 10  # or in such small worlds, few searches would travel
        sys.setswitchinterval(1e-6)
        self.scene = SCENES[kind](seed)
        self.scene.build_some_tables()
        self.scheduler = scheduler_on(self.scene.world)
        self.scheduler.config = config
        self.agents = [self.scheduler.register(priority=priority) for priority in (1, 1, 5)]
        self.futures, self.faults = [], []

    @rule(accelerate=st.booleans(), then_edit=st.booleans())
    def request(self, accelerate, then_edit):
        start, goal = self.scene.node(), self.scene.goal()
        future = self.scene.pick(self.agents).request_path(start, goal, accelerate=accelerate)
        self.watch(future, lambda path: self.scene.model.check(path, start, goal), then_edit)

    @rule(then_edit=st.booleans())
    def request_batch(self, then_edit):
        starts, goal = [self.scene.node() for _ in range(3)], self.scene.goal()

        def check(paths):
            for path, start in zip(paths, starts, strict=True):
                self.scene.model.check(path, start, goal)

        self.watch(self.scene.pick(self.agents).request_paths(starts, goal), check, then_edit)

    @rule(then_edit=st.booleans())
    def request_range(self, then_edit):
        start = self.scene.node()

        def check(field):
            if not field.outdated:
                np.testing.assert_allclose(field.costs.ravel(), self.scene.model.costs_from(start))

        future = self.scene.pick(self.agents).request_reachable(start, math.inf)
        self.watch(future, check, then_edit)

    def watch(self, future, check, then_edit):
        def when_done(future):
            if not future.cancelled():
                try:
                    check(future.result())
                except Exception as fault:
                    self.faults.append(fault)
                if then_edit:
                    self.edit()

        future.add_done_callback(when_done)
        self.futures.append(future)

    @rule()
    def search_directly(self):
        start, goal = self.scene.node(), self.scene.goal()
        self.scene.model.check(find_path(self.scene.world, start, goal), start, goal)

    @rule(count=st.integers(1, 8), editing=st.booleans())
    def tick(self, count, editing):
        for _ in range(count):
            checked_tick(self.scheduler)
            if editing:
                self.edit()

    @rule()
    def edit(self):
        self.scene.edit()

    @rule()
    def cancel(self):
        if self.futures:
            self.scene.pick(self.futures).cancel()

    @rule(config=configs)
    def reconfigure(self, config):
        self.scheduler.config = config

    @invariant()
    def results_were_right_and_the_queue_adds_up(self):
        if self.faults:
            raise self.faults[0]
        waiting = sum(not future.done() for future in self.futures)
        assert self.scheduler.statistics().pending == waiting

    def teardown(self):
        if self.scheduler:
            try:
                finish(self.scheduler, *self.futures)
            finally:
                sys.setswitchinterval(self.interval)
                workers.SHORT = self.short
                self.scheduler.close()
            self.results_were_right_and_the_queue_adds_up()


TestRequestsTicksEditsAndCancels = Game.TestCase
TestRequestsTicksEditsAndCancels.settings = settings(stateful_step_count=30)
