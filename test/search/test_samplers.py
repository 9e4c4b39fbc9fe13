"""The updates of MPPI and the cross-entropy method, against NumPy on the samples that they drew."""

import numpy as np
import pytest
from small_problems import course, course_return, planner_for

POPULATION = 40


def one_generation(name, **settings):
    planner = planner_for(course, name, population=POPULATION, sigma=0.3, **settings)
    planner.search(np.zeros((3, 1)), simulations=POPULATION)
    search = planner.searches[0]
    samples = search.samples.reshape(POPULATION, 3)
    return search, samples, course_return(samples)


@pytest.mark.parametrize("temperature", [0.05, 1.0])
def test_mppi_moves_to_the_exponentially_weighted_mean(temperature):
    search, samples, returns = one_generation("mppi", temperature=temperature)
    costs = returns.max() - returns
    weights = np.exp(-costs / (temperature * np.sort(costs)[POPULATION // 2]))
    assert search.nominal[:, 0] == pytest.approx(np.average(samples, axis=0, weights=weights))


def test_cem_fits_a_gaussian_to_the_elites():
    search, samples, returns = one_generation("cem", elites=0.25)
    elites = samples[np.argsort(-returns)[:10]]
    assert search.nominal[:, 0] == pytest.approx(elites.mean(axis=0))
    assert search.spread[:, 0] == pytest.approx(elites.std(axis=0))


def test_the_noise_grows_along_the_horizon_by_the_ramp():
    planner = planner_for(lambda: course(-100, 100), "mppi", population=2000, sigma=0.01, noise_ramp=3)
    planner.search(np.zeros((3, 1)), simulations=2000)
    assert planner.searches[0].samples.reshape(-1, 3).std(axis=0) == pytest.approx([1, 2, 3], rel=0.06)
