"""Whatever is done to a store, in any order, no unit is ever handed out on both sides."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from curate import CheckFailed, CurateError, Store, augment, correct, decide_pair, exclude, rename, restore, undo
from curate.splits import already_seen, extend_split, make_split, parts_of, repair_split, select
from curate.views import samples

writers = st.builds(str.format, st.sampled_from(["w{}", "W-0{}"]), st.integers(0, 11))
pictures = st.integers(0, 30).map("p{}".format)
picks = st.integers(0, 99)


@pytest.mark.parametrize("folds", [None, 3])
def test_no_sequence_lets_a_unit_be_used_on_both_sides(add, trained, folds):
    fold = folds and 1
    held_out = ["val"] if folds else ["val", "test"]

    class Project(RuleBasedStateMachine):
        @initialize(seed=st.integers(0, 3))
        def start(self, seed):
            self.folder = tempfile.TemporaryDirectory()
            self.store = Store(Path(self.folder.name, "curate.db"), create=True)
            add(self.store, [(f"m{n}", {"writer": f"w{n % 9}", "picture": f"p{n}", "label": n % 2}) for n in range(14)])
            make_split(
                self.store, "s", folds=folds, parts=None if folds else {"train": 2, "val": 1, "test": 1}, seed=seed
            )
            self.parts = parts_of(self.store, "s")
            self.added, self.linked, self.models = 0, [], {}

        def teardown(self):
            self.store.close()
            self.folder.cleanup()

        def item(self, pick):
            rows = self.store.rows(["id"], excluded=True)
            return rows[pick % len(rows)][0]

        @rule(writer=st.none() | writers, picture=pictures, parent=st.none() | picks)
        def import_an_item_or_a_view(self, writer, picture, parent):
            self.added += 1
            about = {"writer": writer} if parent is None else {"parent": self.item(parent)}
            add(self.store, [(f"new{self.added}", about | {"picture": picture})])

        @rule(pick=picks, writer=writers)
        def correct_a_writer(self, pick, writer):
            correct(self.store, self.item(pick), {"writer": writer})

        @rule(old=writers, new=writers)
        def merge_writers(self, old, new):
            with suppress(CurateError):
                rename(self.store, "writer", [old], new)

        @rule(pick=picks, other=picks)
        def declare_duplicates(self, pick, other):
            if self.item(pick) != self.item(other):
                decide_pair(self.store, self.item(pick), self.item(other), True)
                self.linked.append({self.store.record(self.item(n)).image for n in (pick, other)})

        @rule(pick=picks, change=st.sampled_from([exclude, restore]))
        def set_aside(self, pick, change):
            change(self.store, [self.item(pick)], "why")

        @rule()
        def take_back(self):
            with suppress(CurateError):
                undo(self.store, max(2, self.store.version()))

        @rule()
        def extend(self):
            with suppress(CheckFailed):
                extend_split(self.store, "s")
            assert parts_of(self.store, "s").items() >= self.parts.items()

        @rule()
        def repair(self):
            try:
                summary = repair_split(self.store, "s").summary
            except CurateError as refusal:
                assert "would leave nothing" in str(refusal)
            else:
                assert not summary.leaks
                assert not summary.exposed

        @rule()
        def augment_and_train(self):
            with suppress(CheckFailed):
                augment(self.store, "s", 1, operations=["noise"])
                if (training := select(self.store, fold=fold)).ids:
                    trained(self.store, name := f"model{len(self.models)}", training)
                    self.models[name] = self.marks(training)

        def marks(self, selection):
            """Every id, writer and picture that a selection hands out."""
            records = [record for record, _ in samples(self.store, selection)]
            hands = {record.groups.get("writer", "").replace("W-0", "w") for record in records}
            return hands.union(*((record.id, record.image) for record in records)) - {"", None}

        def touch(self, ours, theirs):
            return bool(ours & theirs) or any(link & ours and link & theirs for link in self.linked)

        @invariant()
        def items_move_only_towards_training(self):
            before, self.parts = self.parts, parts_of(self.store, "s")
            moves = {(part, self.parts[item]) for item, part in before.items() if self.parts[item] != part}
            assert all(new == "train" or (old, new) == ("test", "val") for old, new in moves)

        @invariant()
        def the_sides_share_nothing(self):
            try:
                sides = [select(self.store, part=part, fold=fold) for part in ["train", *held_out]]
            except CheckFailed:
                return
            marks = list(map(self.marks, sides))
            assert not any(self.touch(ours, theirs) for n, ours in enumerate(marks) for theirs in marks[:n])
            for name, seen in self.models.items():
                assert already_seen(self.store, name, sides[1].ids) or not self.touch(seen, marks[1])

    run_state_machine_as_test(Project, settings=settings(max_examples=7, stateful_step_count=15))
