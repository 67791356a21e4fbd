from tests.mutations import ROOT, mutations


def test_each_mutation_still_fits_one_place_in_the_rules():
    stale = [
        name
        for name, file, old, _, tests in mutations()
        if (ROOT / file).read_text().count(old) != 1 or not (ROOT / tests).exists()
    ]
    assert stale == []
