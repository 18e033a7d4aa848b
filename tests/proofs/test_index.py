import random

from rulegen.proofs.bits import members, span
from rulegen.proofs.index import BoxIndex


def test_the_index_agrees_with_trying_every_box():
    rng = random.Random(1)

    def box():
        masks = (
            rng.getrandbits(37) & span(*sorted(rng.choices(range(38), k=2))),
            span(*sorted(rng.sample(range(38), 2))),
        )
        return {name: rng.choice(masks) for name in rng.sample("abcd", rng.randint(0, 3))}

    boxes = [box() for _ in range(80)]
    index = BoxIndex(boxes)
    for asked in (box() for _ in range(200)):
        meeting = [n for n, each in enumerate(boxes) if all(mask & asked.get(name, -1) for name, mask in each.items())]
        assert list(members(index.meeting(asked))) == meeting
