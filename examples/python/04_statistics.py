"""The automatic compiler turns plain NumPy into a plan, and chooses every prime, scale and key.
Here that is the means, variances and correlation of an encrypted table's two columns."""

import numpy as np

import heliox as hx


@hx.circuit(people=hx.secret(2, range=([140, 30], [210, 130]), max_rows=4096), max_error=1e-3)
def statistics(people: hx.Array) -> dict[str, hx.Array]:
    height, weight = people[:, 0], people[:, 1]
    covariance = ((height - height.mean()) * (weight - weight.mean())).mean()

    # A divisor needs a range without 0, which the columns' own cannot give. `within` promises one.
    std_height = hx.within(height.var(), interval=(50, 200)) ** 0.5
    std_weight = hx.within(weight.var(), interval=(100, 400)) ** 0.5
    return {
        "means": people.mean(axis=0),
        "variances": people.var(axis=0),
        "correlation": covariance / std_height / std_weight,
    }


# Made-up people, in cm and kg.
random = np.random.default_rng(1)
heights = random.triangular(148, 172, 196, 3000)
table = np.column_stack([heights, 0.9 * heights - random.uniform(60, 100, 3000)])

# Nothing can check a promise under encryption, so try it on data in the clear.
assert not statistics.dry_run(table).range_loss

# One call makes keys, encrypts, runs and decrypts. The next example keeps those apart.
plan = statistics.compile()
results = plan.evaluate(table)
print(plan)

for name, clear in [
    ("means", table.mean(axis=0)),
    ("variances", table.var(axis=0)),
    ("correlation", np.cov(table.T, ddof=0)[0, 1] / table.std(axis=0).prod()),
]:
    print(f"{name:12}{results[name].round(5)}, and {clear.round(5)} in the clear")
    assert np.abs(results[name] - clear).max() <= 1e-3
