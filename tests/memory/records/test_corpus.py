"""A corpus that follows its parts holds what one made from nothing would."""

import random

import pytest
from bearings.layouts.api.model import Kind, Record
from bearings.memory.records.corpus import Corpus


@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_changes_leaves_the_entities_of_the_last_parts(seed):
    chance = random.Random(seed)
    # So few, that two parts often hold the same one.
    records = [Record(f"r{number}", Kind.FACT, "", f"Fact {number}", "facts.md") for number in range(12)]
    following, parts = Corpus("following"), {}
    for _ in range(200):
        for name in chance.sample("abcd", chance.randint(1, 2)):
            parts[name] = tuple(chance.sample(records, chance.randrange(4)))
            if chance.random() < 0.2:
                del parts[name]
        following.follow(parts)
        fresh = Corpus("fresh")
        fresh.follow(parts)
        assert following.entities == fresh.entities
