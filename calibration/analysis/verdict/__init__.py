"""From the evidence on one judge and criterion to its verdict. `decision.decide` is the only place that gives one."""
