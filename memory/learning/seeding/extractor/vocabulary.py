"""The English of failing systems: what names a part, a fault, a symptom, a cause, or only the response."""

# ruff: noqa: E501
import re


def _any(alternatives: str) -> re.Pattern[str]:
    """Whole words or phrases, one between each pair of commas. A star stands for any ending."""
    choices = (choice.strip().replace("*", r"\w*") for choice in re.split(r",\s", alternatives))
    return re.compile(rf"(?<!\w)(?:{'|'.join(filter(None, choices))})(?!\w)", re.IGNORECASE)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def count(pattern: re.Pattern[str], text: str) -> int:
    """How many different things the pattern finds."""
    return len({match[0].lower()[:6] for match in pattern.finditer(text)})


NOUN_OR_VERB = word_set("""
    access alert backup block build cache call change check commit crash deploy drop export fetch flag hang
    import increase launch leak limit load lock log lookup mount need pull push queue read release report
    request restart result retry return rollback route run scan spawn spike start stop sync test timeout
    trigger update upgrade upload use work write cause
""")
BEHAVIOUR_VERBS = word_set("""
    block break cause consume crash delete die drop eat evict exceed exhaust expire fail fill hang hit hold kill
    lack lead leak lose overload overwhelm prevent reach refuse reject return run saturate stall starve stop
    strand swamp take throttle throw trigger use write keep fire mean indicate need store send
    require depend share expect contain create remove assume rely
""")

PRODUCTS = _any("""
    airflow, alertmanager, apache, argo ?cd, aurora, bigquery, cassandra, celery, ceph, cert-manager, cilium,
    clickhouse, cloudflare, cloudfront, cockroachdb, consul, containerd, coredns, debezium, docker, dynamodb,
    elasticsearch, envoy, etcd, fastly, flink, fluentd, grafana, gunicorn, haproxy, helm, istio, jenkins, kafka,
    keycloak, kinesis, kubelet, kubernetes, lambda, loki, mariadb, memcached, minio, mongodb, mysql, nats, nfs,
    nginx, nomad, opensearch, pgbouncer, postgres(?:ql)?, prometheus, puppet, rabbitmq, rds, redis, s3, sidekiq,
    snowflake, solr, spark, sqlite, sqs, systemd, terraform, traefik, varnish, vault, vitess, zookeeper
""")
# Parts that a team runs as a service of its own, and so can be a note's scope.
SERVICE_KINDS = _any("""
    api gateway, autoscaler, cdn, dns, gateway, hub, ingress, load balancer, proxy, registry, scheduler
""")
PARTS = _any(rf"""
    {PRODUCTS.pattern}, {SERVICE_KINDS.pattern}, agents?, apis?, app(?:lication)?s?, backends?, brokers?,
    buckets?, buffers?, builds?, caches?, cert(?:ificate)?s?, clients?, clusters?, config(?:uration)?s?,
    connections?, connectors?, consumers?, containers?, controllers?, cpus?, cron*, daemons?, databases?, db,
    descriptors?, disks?, drivers?, endpoints?, extensions?, file ?systems?, firewalls?, frontends?, heap,
    hosts?, images?, index(?:es)?, inodes?, instances?, jobs?, jvm, kernels?, keys?, library, logic, memory,
    migrations?, network*, nodes?, partitions?, pipelines?, plugins?, pods?, pools?, primary, probes?,
    process(?:es)?, quer(?:y|ies), queues?, ram, replica*, routers?, routes?, schemas?, scripts?, sdks?,
    servers?, services?, shards?, sidecars?, sockets?, storage, tables?, threads?, tls, tokens?, topics?, vms?,
    volumes?, webhooks?, workers?, accounts?, charts?, code, deployments?, director(?:y|ies), files?, i/o,
    iops, namespaces?, packages?, paths?, permissions?, ports?, records?, repo(?:s|sitory|sitories)?, secrets?,
    sessions?, settings?, subscriptions?, urls?, versions?, (?:web)?sites?
""")
# Marked as code, CamelCase, snake_case, or a name in mid-sentence.
IDENTIFIER = re.compile(r"`[^`]+`|\b[A-Za-z][a-z]+[A-Z]\w+|\b[a-z]+_\w+|(?<=[a-z,] )[A-Z][a-z]{3,}")


def names_a_part(text: str) -> bool:
    return bool(PARTS.search(text) or IDENTIFIER.search(text))


CAUSE = _any(r"""
    caus(?:e[sd]?|ing), because, due to, owing to, le(?:d|ads?|ading) to, result(?:s|ed|ing)? (?:in|from),
    as a (?:result|consequence), trigger(?:s|ed|ing), (?<!do )(?<!doing )so(?! (?:far|much|many|long|on)),
    therefore, thus, hence, consequently, prevent(?:s|ed|ing), mean(?:s|t|ing), culprit, stem(?:s|med) from,
    attributed to, traced (?:back )?to, in turn,
    (?<=,\s)(?:mak|forc|leav|block|reduc|creat|exhaust|overwhelm|overload|starv|kill|break|fill|send|tak)ing,
    which (?:then |also )?(?!is|was|are|were|has|had|we|the)\w+(?:s|ed|ke|de|ft)
""")
CONDITION = _any("when(?:ever)?, if, once, since, until, unless, each time, every time, as soon as, after")
FAULT = _any(r"""
    accidental*, accumulat*, amplif*, backlog*, block(?:s|ed|ing), bottleneck*, bugs?, cascad*, collid*,
    conflict*, contention, corrupt*, deadlock*, default(?:s|ed)?, die[sd], dying, drift*, drop(?:s|ped|ping),
    duplicate*, (?:eat|us|ate|pil|back|fill)* up, evict*, exceed*, exhaust*, expir*, fill(?:s|ed|ing)?, forever,
    full, hangs?, hanging, hung, hard-?coded, herd, incompatib*, incorrect*, inconsistent, infinite,
    instead of, insufficient*, invalid*, kill(?:s|ed|ing), lack*, leak*, limits?, lock(?:s|ed|ing)?, loops?,
    longer than, malformed, max(?:imum|ed)?, misconfig*, mismatch*, missing, mistaken*, oom*, orphan*,
    out of (?:memory|disk|space|date|sync|\w+s), (?:ran|runs?|running) out, outdated, overcommit*, overflow*,
    overload*, overwhelm*, overwr*, premature*, pressure, quotas?, race, refus*, regression, reject*,
    retr(?:y|ies|ied|ying), saturat*, silently, skew*, stale, stampede, starv*, storm, surge, throttl*,
    tim(?:es?|ed|ing)[ -]?outs?, too (?:many|much|few|small|large|big|low|high|slow|short|long), truncat*,
    typo, unbounded, unschedulable, wrong(?:ly)?, br(?:eaks?|oke), delet(?:es|ed), wiped?,
    rather than, no longer, not enough, no (?:\w+ ){0,3}space, ignor(?:es|ed|ing), unexpected*, inadvertent*,
    improper*, unintended, unintentional*, panic*, crash ?loop*, stuck, at once, simultaneous*, flood*,
    swamp*, grow(?:s|ing)?, grew, (?:newer|older|different|latest) (?:\w+ )?(?:version|image|release)?, unpinned,
    pinned, undersiz*, inefficient, expensive, bad, faulty, broken, lost, los(?:es|ing), revoked, disabled,
    cancel+ed, suspended, denied, deprecated, high (?:cpu|memory|load|traffic), 100%, so (?:long|many|much),
    (?:takes?|took|taking) (?:\w+ ){0,2}\d+\+? ?(?:s|seconds|minutes|hours), more (?:memory|cpu|disk|than),
    never (?:\w+ )?(?:clear|clean|remov|releas|clos|free|delet|commit)*, still attached, single point of failure
""")
ABSENCE = _any("no, not, never, cannot, without, unable, only, nothing")
SYMPTOM = _any(r"""
    (?<![\d.,])(?:40[0-9]|41[0-9]|429|50[0-4])s?(?! ?(?:ms|[kmg]i?b|messages|users|pods|nodes)), [45]xxs?, blank, broken,
    crash*, degrad*, delayed, (?<!scale )(?<!shut )down, errors?, exceptions?, fail*, frozen, freez*, hanging,
    inaccessible, lag*, latency, pending, slow*, spik*, stale, stall*, stuck, tim(?:es?|ed|ing)[ -]?outs?,
    unavailab*, unreachable, unresponsive, unusable, behind, missing, logged out,
    (?:not|never|cannot|unable to|stop(?:s|ped)?) (?:\w+ly |be |being )?(?:start|load|work|respond|connect|receiv|launch|access|log|sign|reach|sen[dt]|deliver|build|process)*
""")
# Who sees a symptom, and with what.
OBSERVER = _any("""
    users?, customers?, clients?, students?, shoppers?, callers?, staff, people, requests?, alerts?, dashboards?,
    logs?, graphs?, metrics?, report*, s(?:aw|ees?|eeing), show*, receiv*, return*, experienc*, manifest*, p9\\d+
""")

RESPONSE = _any(r"""
    resolv(?:ed|es|ing), fix(?:e[sd]|ing)?, mitigat*, remediat*, restor(?:ed|ing), recovered, (?:we|was|were|is) revert*,
    roll(?:ed|ing)? (?:it |this )?back, back to normal, return(?:s|ed)? to normal, work(?:s|ing|ed)? again,
    workaround, hotfix, cordon(?:ed)?, banned, manually, by hand, paged, declared, escalat*, investigat*, debug*,
    (?:we|i|engineers?|on-call|the team) (?:\w+ly |then |also |just |have |had )?(?:restart|increas|delet|scal|bump|drop|add|disabl|clean|clear|rais|tri|decid|pinn|had to|kill|remov|fail(?:ed)? over|contact|reboot|start|began|check|look)*
""")
PROCESS = _any(r"""
    apolog*, (?:took|takes|told|tell|tells) us, work out, figure out, sorry, communicat*, coordinat*, on-?call, post-?mortem*, retrospective, reviewed, code review, runbooks?,
    undocumented, (?:no|the|our) documentation, procedur*, (?:incident|our|the) response, status page, (?:no|not|never|lack\w*) (?:\w+ ){0,2}test*, testing, tested, tests for, caught, checklist, monitoring, alerting,
    no alerts?, alerted, observability, visibility, detect(?:ed|ion), noticed?, nobody, team members?, training,
    rotation that, tickets?, error budget, linter, track(?:ing)? down, diagnosis, reproduc*, logistical,
    (?:recovery|duration|response) (?:was|is) (?:\w+ly )?(?:delayed|extended|hampered|slowed)
""")
# The size of the incident, which says nothing about the next one.
TALLY = _any(r"""
    lasted, (?:incident|outage|issue) (?:duration|began|started|ended), total+ing, in total, an average of, at peak,
    (?:outage|downtime|period) of, \d+[ -]\w+ period, (?:this|these|two|three|four) (?:\w+ )?(?:incidents?|outages?),
    sla, revenue, refund*, no data was lost
""")
COUNTERFACTUAL = _any("(?:would|could|might) (?:not )?have")
PLAN = _any(r"""
    (?:we|i)(?: will|'ll|’ll| should| need| must| plan| want| are going| have (?:now|since|added)| could| hope),
    should(?! have)(?!n), going forward, in (?:the )?future, to prevent, will (?:prevent|help|allow|ensure|also),
    todo, tbd, action items?, being worked on
""")
DISMISSAL = _any(r"""
    red herrings?, ruled out, (?:is|was|were|are) (?:\w+ )?unrelated, unrelated to, not (?:the|a) (?:root )?(?:cause|problem|culprit|issue|factor),
    not (?:caused by|related|to blame|involved|at fault|responsible), nothing to do with, false lead, coincidence, no (?:part|role),
    (?:initial|original|first|wrong|mistaken|incorrect)(?:ly)? (?:\w+ )?(?:suspect|thought|guess|believ|assum|theory|hypothes|blam|suspicion|attribut)*,
    at first, did not help, no adverse, misleading, turned out to be (?:wrong|fine|healthy)
""")
DOUBT = _any("""
    maybe, might, perhaps, unclear, not sure, (?:do|does|did) not know, unknown why, wonder*, guess*, mysterious*,
    weird*, suggestion, could be, may have, i think, somehow, something
""")
# Subjects that name nothing.
VAGUE = word_set("""
    it this that two these those they them we i you he she there one some all both others everything something
    nothing thing things issue issues problem problems incident outage cause causes reason result factor factors
    combination mistake situation behavior behaviour impact event fact failure failures bug change changes pr
    trigger culprit effect someone team alert most many which what rest latter former
""")
