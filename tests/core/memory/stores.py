"""Real stores filled with made-up cases, and an independent check of the guarantee."""

from fractions import Fraction
from random import Random

from caseplan import pack, saving
from caseplan.memory.admission import ADMITTED
from caseplan.memory.record import JOB
from caseplan_host.packs.budget import guarantee
from caseplan_host.packs.records import Record, Settings, records, sections
from tests.core.memory.replay import admit_whole, open_keeper


class BrokenGuarantee(AssertionError):
    pass


def plain(budget, min_case, max_case, probes=16, policy="injury", decline=False):
    """Settings with the options off unless they are asked for."""
    return Settings(budget, min_case, max_case, probes, policy, decline=decline)


def write(folder, settings, cases=(), lookups=0, name="store.cpk"):
    path = str(folder / name)
    saving.write(path, pack.PLANNING, sections(settings, cases, lookups))
    return path


def keeper_of(folder, settings, cases=(), lookups=0):
    return open_keeper(write(folder, settings, cases, lookups))


def case(settings, name, size, probes=(), **fields):
    """A record of `size` bytes whose key is `name`, or made from it if it is a number."""
    key = name if isinstance(name, bytes) else name.to_bytes(2, "big")
    body = bytes(i % 251 for i in range(size - Record(key).size(settings.probes)))
    return Record(key, body, sum(1 << probe for probe in set(probes)), **fields)


def fill_draft(keeper, record):
    encoded = record.encode(keeper.store.probes)
    keeper.draft[: len(encoded)] = encoded


def offer(keeper, record):
    fill_draft(keeper, record)
    return admit_whole(keeper)


def saved(keeper):
    """What a save would write."""
    return {b"MEMO": bytes(keeper.store.memo), b"CASE": keeper.store.data[: keeper.store.end]}


def keys(keeper):
    return [record.key for record in records(keeper.store)]


def probes_of(cases):
    return {p for c in cases for p in range(c.cover.bit_length()) if c.cover >> p & 1}


def check_store(store):
    """The bytes are within the budget and are what the host would write for the same cases."""
    cases = records(store)
    sizes = [record.size(store.probes) for record in cases]
    assert store.used == sum(max(size, store.min_case) for size in sizes) <= store.budget
    assert max(sizes, default=0) <= store.max_case
    assert len(store.data) == store.budget
    assert store.count == len({record.key for record in cases}) == len(cases)
    assert store.data[: store.end] == sections(Settings.of(store), cases)[b"CASE"]


def check_guarantee(store, before, newcomer, after):
    """Return the share of the coverage that an admission kept, if that is what `inspect` states."""
    had, has = len(probes_of(before)), len(probes_of(after))
    bound = 1 if Settings.of(store).decline else guarantee(store)
    if has < bound * had:
        raise BrokenGuarantee(f"kept {has} of {had}, where {float(bound):.0%} is guaranteed")
    return Fraction(has, had or 1)


def checked_offer(keeper, record):
    """Offer a case, check all that must hold afterwards, and return the share of coverage kept."""
    before = records(keeper.store)
    outcome = offer(keeper, record)
    after = records(keeper.store)
    kept = check_guarantee(keeper.store, before, record, after)
    check_store(keeper.store)
    old = {stored.key: stored for stored in before}
    for stored in after:
        source = record if outcome == ADMITTED and stored.key == record.key else old[stored.key]
        assert source.body.startswith(stored.body)
        if stored.job:
            assert stored.cover == (0 if stored.abstracted else source.cover)
        else:
            assert stored.cover == old.get(stored.key, record).cover
    if outcome == ADMITTED:
        assert record.key in keys(keeper)
    else:
        assert keys(keeper) == list(old)
    return kept


def random_settings(random: Random, policy, decline=False):
    probes = random.choice((16, 48, 128))
    min_case = 10 + probes // 8 + random.randint(6, 14)
    max_case = random.randint(min_case, min_case * 4)
    budget = random.randint(max_case, max_case * 16)
    return plain(budget, min_case, max_case, probes, policy, decline)


def random_cases(random: Random, settings, count):
    """Cases of every size, whose keys recur, and whose covers are sparse, nested or the same."""
    most = random.choice((1, 3, 8))
    covers, jobs = [[]], {}
    for _ in range(count):
        cover = random.sample(range(settings.probes), random.randint(0, most))
        if random.random() < 0.3:
            cover = [*cover[:1], *random.choice(covers)]
        covers.append(cover)
        key = bytes(random.choice(b"\0a\xff") for _ in range(random.randint(1, 5)))
        if key[0] == JOB:  # its probes are those with its signature
            cover = jobs.setdefault(key, cover)
        smallest = Record(key).size(settings.probes)
        size = random.choice(
            (settings.min_case, settings.max_case, random.randint(smallest, settings.max_case + 20))
        )
        yield case(
            settings,
            key,
            size,
            cover,
            uses=random.choice((0, 1, 2, 40, 3000)),
            saving=random.choice((0, 5, 300, 0xFFFF)),
            levels=random.choice((0, 0, 1, 4)),
        )
