from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from pathplugin import SchedulerConfig
from tests.scenes import SCENES, checked_tick, finish, scheduler_on, seeds

configs = st.builds(
    SchedulerConfig,
    node_budget=st.sampled_from([3, 30, 300, 20_000]),
    policy=st.sampled_from(["balanced", "round_robin", "fifo"]),
    max_searches=st.sampled_from([1, 2, 3, 64]),
)


class Game(RuleBasedStateMachine):
    """Checks each result against the oracle at the moment that it is delivered."""

    scheduler = None

    @initialize(kind=st.sampled_from([*SCENES]), seed=seeds, config=configs)
    def start(self, kind, seed, config):
        self.scene = SCENES[kind](seed)
        self.scene.build_some_tables()
        self.scheduler = scheduler_on(self.scene.world)
        self.scheduler.config = config
        self.agents = [self.scheduler.register(priority=priority) for priority in (1, 1, 5)]
        self.futures, self.faults = [], []

    @rule(accelerate=st.booleans(), then_edit=st.booleans())
    def request(self, accelerate, then_edit):
        scene = self.scene
        start, goal = scene.node(), scene.goal()

        def check(future):
            if not future.cancelled():
                try:
                    scene.model.check(future.result(), start, goal)
                except Exception as fault:
                    self.faults.append(fault)
                if then_edit:
                    self.edit()

        future = scene.pick(self.agents).request_path(start, goal, accelerate=accelerate)
        future.add_done_callback(check)
        self.futures.append(future)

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
            finish(self.scheduler, *self.futures)
            self.results_were_right_and_the_queue_adds_up()


TestRequestsTicksEditsAndCancels = Game.TestCase
TestRequestsTicksEditsAndCancels.settings = settings(stateful_step_count=30)
