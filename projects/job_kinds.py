from projects.jobs.kinds import SWEEPS

SWEEPS.append("projects.jobs.courses.sweep")
