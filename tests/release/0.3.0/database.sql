BEGIN TRANSACTION;
CREATE TABLE agent_limits (
	agent TEXT NOT NULL, 
	resets_at DOUBLE NOT NULL, 
	PRIMARY KEY (agent)
);
CREATE TABLE agents (
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "agents" VALUES('fixer','{"name":"fixer","kind":"command","command":"cat > stats.py <<''END''\ndef median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2:\n        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\nEND\necho Fixed.","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]}');
INSERT INTO "agents" VALUES('asker','{"name":"asker","kind":"command","command":"printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]}');
INSERT INTO "agents" VALUES('toucher','{"name":"toucher","kind":"command","command":"touch planned","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]}');
INSERT INTO "agents" VALUES('helper','{"name":"helper","kind":"builtin","command":null,"output":"text","model":"scripted","base_url":"http://127.0.0.1:33539/v1","api_key_env":null,"key_is_stored":true,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]}');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0020');
CREATE TABLE answers (
	digest TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (digest)
);
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('9d804971-9184-4fc2-b4f0-1ba0a3c9b286','1',1798872887688,1798872887688,'gema0');
CREATE TABLE audit (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	user TEXT NOT NULL, 
	action TEXT NOT NULL, 
	project_id TEXT, 
	data JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES('066410bb83586b5db289e1',1798872888.4655364,'admin','agent.saved',NULL,'{"name": "fixer", "fields": ["command", "name"], "values": {"command": "cat > stats.py <<''END'' def median(values): ordered = sorted(values) middle = len(ordered) // 2 if len(ordered) % 2: return ordered[middle] return (ordered[middle - 1] + ordered[middle]) / 2 END echo \u2026", "name": "fixer"}, "before": {}}');
INSERT INTO "audit" VALUES('066410bb844d6bcdaaa786',1798872888.5282636,'admin','agent.saved',NULL,'{"name": "asker", "fields": ["command", "name"], "values": {"command": "printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"", "name": "asker"}, "before": {}}');
INSERT INTO "audit" VALUES('066410bb8519a0bf35f3b2',1798872888.5805316,'admin','agent.saved',NULL,'{"name": "toucher", "fields": ["command", "name"], "values": {"command": "touch planned", "name": "toucher"}, "before": {}}');
INSERT INTO "audit" VALUES('066410bb85c1f5fb2b4a69',1798872888.623625,'admin','agent.saved',NULL,'{"name": "helper", "fields": ["api_key", "base_url", "model", "name"], "values": {"base_url": "http://127.0.0.1:33539/v1", "model": "scripted", "name": "helper"}, "before": {}}');
INSERT INTO "audit" VALUES('066410bb86454c828fdbef',1798872888.6572416,'admin','key.created',NULL,'{"name": "deploy", "fingerprint": "SHA256:qTb+AgxWUgRc4VHMJd6lsFikoPhD1L4KMnjrX5/goeM", "agents": ["fixer"], "projects": []}');
INSERT INTO "audit" VALUES('066410bb87017bd426ae4c',1798872888.7054184,'admin','project.created','066410bb86e7d0b42d23b0','{"name": "\u0421\u0442\u0430\u0442\u0438\u0441\u0442\u0438\u043a\u0430", "workspace": "/tmp/gema0-release/repo"}');
INSERT INTO "audit" VALUES('066410bb9338a550327b08',1798872889.5059748,'admin','user.created',NULL,'{"name": "member", "role": "user"}');
INSERT INTO "audit" VALUES('066410bb93f5baef3a3cd7',1798872889.5543835,'admin','member.changed','066410bb86e7d0b42d23b0','{"name": "member", "role": "edit", "fields": ["role"], "values": {"role": "edit"}, "before": {"role": null}}');
INSERT INTO "audit" VALUES('066410bb95967e62f891e1',1798872889.6610742,'admin','repo.changed','066410bb86e7d0b42d23b0','{"repo_path": ".", "fields": [], "values": {}, "before": {}}');
INSERT INTO "audit" VALUES('066410bb969ec7487b00ef',1798872889.7287223,'admin','plan.added','066410bb86e7d0b42d23b0','{"id": "066410bb96975238151b0c", "title": "Plan"}');
INSERT INTO "audit" VALUES('066410bb9c9782a94edce0',1798872890.1200855,'admin','plan.started','066410bb86e7d0b42d23b0','{"id": "066410bb97e070b567e071", "fields": ["max_cost", "max_time", "parallel"], "values": {"max_cost": null, "max_time": null, "parallel": 4}, "before": {}}');
INSERT INTO "audit" VALUES('066410bc9fdb29bccd9c63',1798872907.1112242,'admin','plan.added','066410bb86e7d0b42d23b0','{"id": "066410bc9fcfd7e4386f5a", "title": "Later"}');
INSERT INTO "audit" VALUES('066410bca38d56c77fdf18',1798872907.3534505,'admin','run.created','066410bb86e7d0b42d23b0','{"id": "fix-median-ka6mq", "goal": "Fix the median"}');
INSERT INTO "audit" VALUES('066410bd49b31d8f75d818',1798872918.2420983,'admin','run.created','066410bb86e7d0b42d23b0','{"id": "fix-median-e2npa", "goal": "Fix the median"}');
INSERT INTO "audit" VALUES('066410bd816c5a2fb99c9a',1798872921.893997,'admin','run.resumed','066410bb86e7d0b42d23b0','{"id": "fix-median-ka6mq", "goal": "Fix the median", "approve": false, "keys": [], "changed": ["agent"], "fields": ["agent"], "values": {"agent": "toucher"}, "before": {}}');
INSERT INTO "audit" VALUES('066410bdd381815d5e2fe9',1798872927.2733655,'admin','run.created','066410bb86e7d0b42d23b0','{"id": "fix-median-s2w2q", "goal": "Fix the median"}');
INSERT INTO "audit" VALUES('066410be128680a7115d14',1798872931.4034278,'admin','run.discarded','066410bb86e7d0b42d23b0','{"id": "fix-median-s2w2q", "goal": "Fix the median"}');
INSERT INTO "audit" VALUES('066410be14c6bddb14aac8',1798872931.5509343,'admin','session.created','066410bb86e7d0b42d23b0','{"id": "066410be14964582a47cec"}');
INSERT INTO "audit" VALUES('066410be164a63f9f6cef0',1798872931.6501687,'admin','session.prompted','066410bb86e7d0b42d23b0','{"id": "066410be14964582a47cec"}');
INSERT INTO "audit" VALUES('066410be8a0d2f0e7eb912',1798872939.2366715,'admin','todo.changed','066410bb86e7d0b42d23b0','{"id": "066410be8a086ff825623c", "todo": "Look again", "fields": ["content", "plan_item_id"], "values": {"content": "Look again", "plan_item_id": "066410bb96975238151b0c"}, "before": {}}');
INSERT INTO "audit" VALUES('066410be8c0aa385e3fda9',1798872939.367106,'admin','console.used','066410bb86e7d0b42d23b0','{"command": "save", "name": "idea.md", "fields": ["version"], "values": {"version": 1}, "before": {"version": null}}');
INSERT INTO "audit" VALUES('066410be8deea8d141b096',1798872939.491009,'admin','bus.connected','066410bb86e7d0b42d23b0','{"id": "066410be8dc084d3d36292", "url": "/tmp/gema0-release/remote.git"}');
INSERT INTO "audit" VALUES('066410be8efcdf97b27b87',1798872939.5601974,'admin','autonomy.changed',NULL,'{"enabled": false, "fields": ["enabled"], "values": {"enabled": false}, "before": {"enabled": true}}');
INSERT INTO "audit" VALUES('066410be929d900fb7bfd8',1798872939.7979145,'admin','task.created','066410bb86e7d0b42d23b0','{"id": "066410be929a04c610b53d", "goal": "Fix the median"}');
CREATE TABLE auto_landings (
	run_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	status TEXT NOT NULL, 
	held_back JSON NOT NULL, 
	at DOUBLE NOT NULL, 
	was_queued BOOLEAN NOT NULL, 
	has_begun BOOLEAN NOT NULL, 
	PRIMARY KEY (run_id, number), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE buses (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	url TEXT NOT NULL, 
	server_key TEXT NOT NULL, 
	runners_key TEXT NOT NULL, 
	agent TEXT, 
	architect TEXT, 
	error TEXT, 
	board TEXT, 
	changes BIGINT NOT NULL, by_operator BOOLEAN DEFAULT 1 NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_buses_project_id_url UNIQUE (project_id, url), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "buses" VALUES('066410be8dc084d3d36292',1798872939.4792059,'066410bb86e7d0b42d23b0','/tmp/gema0-release/remote.git','fb3433aa5cbb754e3cc0a62b43b2c191d0d7b9b5984a5e69d169106a5eb557ae','7119f4b5b48551542878e1a7f13fe2664e3140538f70ff0534500b7b6cb135f6',NULL,NULL,NULL,'{"serial":1798872939854,"autonomy":false,"tasks":[]}',2,1);
CREATE TABLE cross_checks (
	run_id TEXT NOT NULL, 
	tests_of TEXT NOT NULL, 
	heads TEXT NOT NULL, 
	result TEXT NOT NULL, 
	PRIMARY KEY (run_id, tests_of), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	project_id TEXT, 
	run_id TEXT, 
	session_id TEXT, 
	data JSON NOT NULL
);
INSERT INTO "events" VALUES(1,1798872888.4659786,'agent.saved',NULL,NULL,NULL,'{"name": "fixer", "fields": ["command", "name"], "values": {"command": "cat > stats.py <<''END'' def median(values): ordered = sorted(values) middle = len(ordered) // 2 if len(ordered) % 2: return ordered[middle] return (ordered[middle - 1] + ordered[middle]) / 2 END echo \u2026", "name": "fixer"}}');
INSERT INTO "events" VALUES(2,1798872888.5284119,'agent.saved',NULL,NULL,NULL,'{"name": "asker", "fields": ["command", "name"], "values": {"command": "printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"", "name": "asker"}}');
INSERT INTO "events" VALUES(3,1798872888.5835536,'agent.saved',NULL,NULL,NULL,'{"name": "toucher", "fields": ["command", "name"], "values": {"command": "touch planned", "name": "toucher"}}');
INSERT INTO "events" VALUES(4,1798872888.6237857,'agent.saved',NULL,NULL,NULL,'{"name": "helper", "fields": ["api_key", "base_url", "model", "name"], "values": {"base_url": "http://127.0.0.1:33539/v1", "model": "scripted", "name": "helper"}}');
INSERT INTO "events" VALUES(5,1798872888.6573856,'key.created',NULL,NULL,NULL,'{"name": "deploy", "fingerprint": "SHA256:qTb+AgxWUgRc4VHMJd6lsFikoPhD1L4KMnjrX5/goeM", "agents": ["fixer"], "projects": []}');
INSERT INTO "events" VALUES(6,1798872888.7055686,'project.created','066410bb86e7d0b42d23b0',NULL,NULL,'{"name": "\u0421\u0442\u0430\u0442\u0438\u0441\u0442\u0438\u043a\u0430", "workspace": "/tmp/gema0-release/repo"}');
INSERT INTO "events" VALUES(7,1798872889.5061164,'user.created',NULL,NULL,NULL,'{"name": "member", "role": "user"}');
INSERT INTO "events" VALUES(8,1798872889.5545669,'member.changed','066410bb86e7d0b42d23b0',NULL,NULL,'{"name": "member", "role": "edit", "fields": ["role"], "values": {"role": "edit"}}');
INSERT INTO "events" VALUES(9,1798872889.661257,'repo.changed','066410bb86e7d0b42d23b0',NULL,NULL,'{"repo_path": ".", "fields": [], "values": {}}');
INSERT INTO "events" VALUES(10,1798872889.728863,'plan.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb96975238151b0c", "title": "Plan"}');
INSERT INTO "events" VALUES(11,1798872890.1194959,'plan.run','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb97e070b567e071", "status": "running"}');
INSERT INTO "events" VALUES(12,1798872890.1202004,'plan.started','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb97e070b567e071", "fields": ["max_cost", "max_time", "parallel"], "values": {"max_cost": null, "max_time": null, "parallel": 4}}');
INSERT INTO "events" VALUES(13,1798872890.6908248,'plan.run','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb97e070b567e071", "status": "running"}');
INSERT INTO "events" VALUES(14,1798872890.6955822,'plan.changed','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb96975238151b0c"}');
INSERT INTO "events" VALUES(15,1798872891.0627379,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(16,1798872893.1520271,'run.notice','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"text": "Before any change: `test -e planned` exits with 1."}');
INSERT INTO "events" VALUES(17,1798872893.1520569,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.1, "cost_usd": null}');
INSERT INTO "events" VALUES(18,1798872893.2538166,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.2, "cost_usd": null}');
INSERT INTO "events" VALUES(19,1798872893.4687698,'run.report','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"claim": "done", "summary": "The agent left no message."}');
INSERT INTO "events" VALUES(20,1798872893.4688034,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.4, "cost_usd": null}');
INSERT INTO "events" VALUES(21,1798872893.756027,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.7, "cost_usd": null}');
INSERT INTO "events" VALUES(22,1798872894.1055014,'run.notice','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"text": "Checking that the base is still red"}');
INSERT INTO "events" VALUES(23,1798872894.3394232,'run.notice','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"text": "Checking that the tests can fail"}');
INSERT INTO "events" VALUES(24,1798872894.4045041,'run.iteration','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"number": 1, "commit": "03441ea4a4597763abc4e4eb6b2a84bff957e66d", "claim": "done", "summary": "The agent left no message.", "status": "verified", "passed": 0, "failed": 0, "result": "nothing broke: the checks pass, by exit code only", "at": 1798872894.4041505, "is_reported": true}');
INSERT INTO "events" VALUES(25,1798872894.404525,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "seal", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 3.3, "cost_usd": null}');
INSERT INTO "events" VALUES(26,1798872894.5689511,'run.state','066410bb86e7d0b42d23b0','plan-n3zqm',NULL,'{"is_new": true, "phase": "done", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": null, "title": "Done, and nothing broke", "detail": null, "cause": null, "seconds": 3.5, "cost_usd": null}');
INSERT INTO "events" VALUES(27,1798872894.6043036,'plan.changed','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb96975238151b0c"}');
INSERT INTO "events" VALUES(28,1798872894.604604,'log.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bbe1051e53cac80b"}');
INSERT INTO "events" VALUES(29,1798872906.4538837,'plan.run','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb97e070b567e071", "status": "running"}');
INSERT INTO "events" VALUES(30,1798872906.6216099,'plan.run','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb97e070b567e071", "status": "running"}');
INSERT INTO "events" VALUES(31,1798872906.6229937,'plan.changed','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb96975238151b0c"}');
INSERT INTO "events" VALUES(32,1798872906.791168,'plan.run','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bb97e070b567e071", "status": "ended"}');
INSERT INTO "events" VALUES(33,1798872906.8152161,'log.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bc9b56cd0e09ff45"}');
INSERT INTO "events" VALUES(34,1798872907.1113658,'plan.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bc9fcfd7e4386f5a", "title": "Later"}');
INSERT INTO "events" VALUES(35,1798872907.3535702,'run.created','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "fix-median-ka6mq", "goal": "Fix the median"}');
INSERT INTO "events" VALUES(36,1798872907.6196744,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(37,1798872913.1060085,'run.notice','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"text": "Before any change: 1 of 2 tests red (tests/test_median.py::test_even_length)."}');
INSERT INTO "events" VALUES(38,1798872913.1060345,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 5.5, "cost_usd": null}');
INSERT INTO "events" VALUES(39,1798872913.1700211,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 5.6, "cost_usd": null}');
INSERT INTO "events" VALUES(40,1798872913.3918152,'run.output','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"text": "Fixed.\n"}');
INSERT INTO "events" VALUES(41,1798872913.392525,'run.report','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"claim": "done", "summary": "Fixed."}');
INSERT INTO "events" VALUES(42,1798872913.3925517,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 5.8, "cost_usd": null}');
INSERT INTO "events" VALUES(43,1798872913.5670989,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 5.9, "cost_usd": null}');
INSERT INTO "events" VALUES(44,1798872914.9170287,'run.notice','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"text": "Checking that the base is still red"}');
INSERT INTO "events" VALUES(45,1798872916.2496452,'run.notice','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"text": "Checking that the tests can fail"}');
INSERT INTO "events" VALUES(46,1798872917.5881279,'run.iteration','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"number": 1, "commit": "317c187a7bf0fb54a2461cbf455cb2b958511cb2", "claim": "done", "summary": "Fixed.", "status": "verified", "passed": 2, "failed": 0, "result": "proven: 1 test went from red to green, 2 pass", "at": 1798872917.5877757, "is_reported": true}');
INSERT INTO "events" VALUES(47,1798872917.5881641,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "seal", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 10.0, "cost_usd": null}');
INSERT INTO "events" VALUES(48,1798872917.7772131,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "done", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": null, "title": "Done, and proven", "detail": null, "cause": null, "seconds": 10.2, "cost_usd": null}');
INSERT INTO "events" VALUES(49,1798872917.7799463,'log.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bd42a5cf5ef1cea6"}');
INSERT INTO "events" VALUES(50,1798872918.2422581,'run.created','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "fix-median-e2npa", "goal": "Fix the median"}');
INSERT INTO "events" VALUES(51,1798872918.598495,'run.state','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(52,1798872920.7804058,'run.notice','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"text": "Before any change: `grep -q middle stats.py` exits with 1."}');
INSERT INTO "events" VALUES(53,1798872920.7804275,'run.state','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.2, "cost_usd": null}');
INSERT INTO "events" VALUES(54,1798872920.9073219,'run.state','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.3, "cost_usd": null}');
INSERT INTO "events" VALUES(55,1798872921.1494029,'run.report','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"claim": "blocked", "summary": "Stuck."}');
INSERT INTO "events" VALUES(56,1798872921.1494329,'run.state','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.6, "cost_usd": null}');
INSERT INTO "events" VALUES(57,1798872921.3053153,'run.state','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.7, "cost_usd": null}');
INSERT INTO "events" VALUES(58,1798872921.3862248,'run.iteration','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"number": 1, "commit": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7", "claim": "blocked", "summary": "Stuck.", "status": null, "passed": 0, "failed": 0, "result": "nothing was changed", "at": 1798872921.385925, "is_reported": true}');
INSERT INTO "events" VALUES(59,1798872921.3863237,'run.state','066410bb86e7d0b42d23b0','fix-median-e2npa',NULL,'{"is_new": true, "phase": "blocked", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": "agent_blocked", "title": null, "detail": "The agent says: \"Which median?\" Answer it with `gema0 resume fix-median-e2npa --message \"...\"`.", "cause": {"kind": "agent_question", "text": "Which median?", "path": null, "used": 0.0, "limit": 0.0, "remedies": ["answer"], "quote": "", "keys": [], "message": "The agent says: \"Which median?\""}, "seconds": 2.8, "cost_usd": null}');
INSERT INTO "events" VALUES(60,1798872921.4017811,'log.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bd79e99801f03cee"}');
INSERT INTO "events" VALUES(61,1798872921.6728265,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": false, "phase": "done", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": null, "title": "Done, and proven", "detail": null, "cause": null, "seconds": 10.2, "cost_usd": null}');
INSERT INTO "events" VALUES(62,1798872921.7587071,'run.notice','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"text": "Resumed: Add a note. Changed the agent to toucher.\nAfter 1 iteration it may take 30 more, so 31 in all."}');
INSERT INTO "events" VALUES(63,1798872921.7587323,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "instruct", "iteration": 1, "max_iterations": 31, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 10.2, "cost_usd": null}');
INSERT INTO "events" VALUES(64,1798872921.8942108,'run.resumed','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "fix-median-ka6mq", "goal": "Fix the median", "approve": false, "keys": [], "changed": ["agent"], "fields": ["agent"], "values": {"agent": "toucher"}}');
INSERT INTO "events" VALUES(65,1798872922.2160087,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": false, "phase": "review", "owner": "auditor", "action": "instruct", "iteration": 1, "max_iterations": 31, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 10.2, "cost_usd": null}');
INSERT INTO "events" VALUES(66,1798872922.3755822,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 1, "max_iterations": 31, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 10.3, "cost_usd": null}');
INSERT INTO "events" VALUES(67,1798872922.6492269,'run.report','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"claim": "done", "summary": "The agent left no message."}');
INSERT INTO "events" VALUES(68,1798872922.6492624,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 2, "max_iterations": 31, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 10.6, "cost_usd": null}');
INSERT INTO "events" VALUES(69,1798872922.8652835,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 2, "max_iterations": 31, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 10.8, "cost_usd": null}');
INSERT INTO "events" VALUES(70,1798872925.7139683,'run.notice','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"text": "Checking that the tests can fail"}');
INSERT INTO "events" VALUES(71,1798872926.7504454,'run.iteration','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"number": 2, "commit": "97e8c1117c39319df9a734aa88911cebebda758a", "claim": "done", "summary": "The agent left no message.", "status": "verified", "passed": 2, "failed": 0, "result": "proven: 1 test went from red to green, 2 pass", "at": 1798872926.7500181, "is_reported": true}');
INSERT INTO "events" VALUES(72,1798872926.7504845,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "seal", "iteration": 2, "max_iterations": 31, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 14.7, "cost_usd": null}');
INSERT INTO "events" VALUES(73,1798872926.8916349,'run.state','066410bb86e7d0b42d23b0','fix-median-ka6mq',NULL,'{"is_new": true, "phase": "done", "owner": "human", "action": null, "iteration": 2, "max_iterations": 31, "reason": null, "title": "Done, and proven", "detail": null, "cause": null, "seconds": 14.8, "cost_usd": null}');
INSERT INTO "events" VALUES(74,1798872926.8941793,'log.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410bdcdb846ef8df6de"}');
INSERT INTO "events" VALUES(75,1798872927.2734995,'run.created','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "fix-median-s2w2q", "goal": "Fix the median"}');
INSERT INTO "events" VALUES(76,1798872927.501611,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(77,1798872929.3236387,'run.notice','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"text": "Before any change: `grep -q middle stats.py` exits with 1."}');
INSERT INTO "events" VALUES(78,1798872929.3236651,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 1.8, "cost_usd": null}');
INSERT INTO "events" VALUES(79,1798872929.3602047,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 1.9, "cost_usd": null}');
INSERT INTO "events" VALUES(80,1798872929.5689743,'run.output','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"text": "Fixed.\n"}');
INSERT INTO "events" VALUES(81,1798872929.5695405,'run.report','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"claim": "done", "summary": "Fixed."}');
INSERT INTO "events" VALUES(82,1798872929.5695598,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.1, "cost_usd": null}');
INSERT INTO "events" VALUES(83,1798872929.7557418,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.3, "cost_usd": null}');
INSERT INTO "events" VALUES(84,1798872930.1848121,'run.notice','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"text": "Checking that the base is still red"}');
INSERT INTO "events" VALUES(85,1798872930.366689,'run.notice','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"text": "Checking that the tests can fail"}');
INSERT INTO "events" VALUES(86,1798872930.3893421,'run.iteration','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"number": 1, "commit": "6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce", "claim": "done", "summary": "Fixed.", "status": "verified", "passed": 0, "failed": 0, "result": "nothing broke: the checks pass, by exit code only", "at": 1798872930.3889654, "is_reported": true}');
INSERT INTO "events" VALUES(87,1798872930.3893704,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "seal", "iteration": 1, "max_iterations": 30, "reason": null, "title": null, "detail": null, "cause": null, "seconds": 2.9, "cost_usd": null}');
INSERT INTO "events" VALUES(88,1798872930.5146704,'run.state','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{"is_new": true, "phase": "done", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": null, "title": "Done, and nothing broke", "detail": null, "cause": null, "seconds": 3.0, "cost_usd": null}');
INSERT INTO "events" VALUES(89,1798872930.5272827,'log.added','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410be052804e479ec3d"}');
INSERT INTO "events" VALUES(90,1798872931.2408388,'run.discarded','066410bb86e7d0b42d23b0','fix-median-s2w2q',NULL,'{}');
INSERT INTO "events" VALUES(91,1798872931.4068134,'run.discarded','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "fix-median-s2w2q", "goal": "Fix the median"}');
INSERT INTO "events" VALUES(92,1798872931.5513473,'session.created','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be14964582a47cec"}');
INSERT INTO "events" VALUES(93,1798872931.6504414,'session.prompted','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be14964582a47cec"}');
INSERT INTO "events" VALUES(94,1798872931.6672061,'session.message','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be16789f1ca7de81", "created_at": 1798872931.66201, "session_id": "066410be14964582a47cec", "role": "user", "text": "What is wrong with the median?", "status": "done", "diff": "", "detail": "", "run_id": null, "run": null}');
INSERT INTO "events" VALUES(95,1798872938.3942883,'session.message','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be7c936ebcd24ac2", "created_at": 1798872938.3535414, "session_id": "066410be14964582a47cec", "role": "agent", "text": "", "status": "streaming", "diff": "", "detail": "", "run_id": null, "run": null}');
INSERT INTO "events" VALUES(96,1798872938.4158998,'session.delta','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be7c936ebcd24ac2", "offset": 0, "text": "It "}');
INSERT INTO "events" VALUES(97,1798872938.4294148,'session.delta','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be7c936ebcd24ac2", "offset": 3, "text": "takes the upper value.\n"}');
INSERT INTO "events" VALUES(98,1798872938.4673407,'session.message','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be7c936ebcd24ac2", "created_at": 1798872938.3535414, "session_id": "066410be14964582a47cec", "role": "agent", "text": "It takes the upper value.\n", "status": "done", "diff": "", "detail": "", "run_id": null, "run": null}');
INSERT INTO "events" VALUES(99,1798872938.8362048,'session.replied','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"status": "done"}');
INSERT INTO "events" VALUES(100,1798872939.2369978,'todo.changed','066410bb86e7d0b42d23b0',NULL,'066410be14964582a47cec','{"id": "066410be8a086ff825623c", "todo": "Look again", "fields": ["content", "plan_item_id"], "values": {"content": "Look again", "plan_item_id": "066410bb96975238151b0c"}}');
INSERT INTO "events" VALUES(101,1798872939.3361452,'note.saved','066410bb86e7d0b42d23b0',NULL,NULL,'{"name": "idea.md", "version": 1}');
INSERT INTO "events" VALUES(102,1798872939.3675277,'console.used','066410bb86e7d0b42d23b0',NULL,NULL,'{"command": "save", "name": "idea.md", "fields": ["version"], "values": {"version": 1}}');
INSERT INTO "events" VALUES(103,1798872939.4913287,'bus.connected','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410be8dc084d3d36292", "url": "/tmp/gema0-release/remote.git"}');
INSERT INTO "events" VALUES(104,1798872939.5603626,'autonomy.changed',NULL,NULL,NULL,'{"enabled": false, "fields": ["enabled"], "values": {"enabled": false}}');
INSERT INTO "events" VALUES(105,1798872939.7981389,'task.created','066410bb86e7d0b42d23b0',NULL,NULL,'{"id": "066410be929a04c610b53d", "goal": "Fix the median"}');
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE imported_tasks (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	item_id TEXT, 
	source TEXT NOT NULL, 
	heading TEXT NOT NULL, 
	name TEXT NOT NULL, 
	text_digest TEXT NOT NULL, 
	state TEXT NOT NULL, 
	awaited JSON NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(item_id) REFERENCES plan_items (id) ON DELETE SET NULL
);
CREATE TABLE issue_labels (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	user_id TEXT, 
	name TEXT NOT NULL, 
	address TEXT NOT NULL, 
	by_operator BOOLEAN NOT NULL, 
	is_followed BOOLEAN NOT NULL, 
	item_fields JSON NOT NULL, 
	charges JSON NOT NULL, 
	generation INTEGER NOT NULL, 
	repo_path TEXT, 
	error TEXT, 
	holder TEXT, 
	daily_runs INTEGER, 
	daily_cost DOUBLE, 
	synced_at DOUBLE, 
	lease_until DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE SET NULL
);
CREATE TABLE iterations (
	run_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	entry TEXT NOT NULL, 
	PRIMARY KEY (run_id, number), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "iterations" VALUES('plan-n3zqm',1,'{"number":1,"commit":"03441ea4a4597763abc4e4eb6b2a84bff957e66d","claim":"done","summary":"The agent left no message.","status":"verified","passed":0,"failed":0,"result":"nothing broke: the checks pass, by exit code only","at":1798872894.4041505}');
INSERT INTO "iterations" VALUES('fix-median-ka6mq',1,'{"number":1,"commit":"317c187a7bf0fb54a2461cbf455cb2b958511cb2","claim":"done","summary":"Fixed.","status":"verified","passed":2,"failed":0,"result":"proven: 1 test went from red to green, 2 pass","at":1798872917.5877757}');
INSERT INTO "iterations" VALUES('fix-median-e2npa',1,'{"number":1,"commit":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","claim":"blocked","summary":"Stuck.","status":null,"passed":0,"failed":0,"result":"nothing was changed","at":1798872921.385925}');
INSERT INTO "iterations" VALUES('fix-median-ka6mq',2,'{"number":2,"commit":"97e8c1117c39319df9a734aa88911cebebda758a","claim":"done","summary":"The agent left no message.","status":"verified","passed":2,"failed":0,"result":"proven: 1 test went from red to green, 2 pass","at":1798872926.7500181}');
INSERT INTO "iterations" VALUES('fix-median-s2w2q',1,'{"number":1,"commit":"6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce","claim":"done","summary":"Fixed.","status":"verified","passed":0,"failed":0,"result":"nothing broke: the checks pass, by exit code only","at":1798872930.3889654}');
CREATE TABLE labelled_issues (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	label_id TEXT NOT NULL, 
	item_id TEXT, 
	number INTEGER NOT NULL, 
	url TEXT NOT NULL, 
	title TEXT NOT NULL, 
	state TEXT NOT NULL, 
	judged TEXT NOT NULL, 
	text_digest TEXT NOT NULL, 
	commented TEXT NOT NULL, 
	labelled_at DOUBLE NOT NULL, 
	problem TEXT, 
	superseded INTEGER, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_labelled_issues_label_id_number UNIQUE (label_id, number), 
	FOREIGN KEY(label_id) REFERENCES issue_labels (id) ON DELETE CASCADE, 
	FOREIGN KEY(item_id) REFERENCES plan_items (id) ON DELETE SET NULL
);
CREATE TABLE login_attempts (
	source TEXT NOT NULL, 
	at DOUBLE NOT NULL
);
CREATE TABLE marks (
	notes_dir TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (notes_dir, name)
);
INSERT INTO "marks" VALUES('/tmp/gema0-release/repo/.gema0','seen CONTRACT.md','2550040:2028:1798872890252315247 0f644e9f5581f111e6d69fafbbc8d7524c7345ee71f152506719351d27f3fd86');
INSERT INTO "marks" VALUES('/tmp/gema0-release/repo/.gema0','begun','');
INSERT INTO "marks" VALUES('/tmp/gema0-release/repo/.gema0','seen idea.md','2548385:14:1798872939343589759 8d848fa545e0ee51347c3c566042306f36f64398e6bb147922edfc99c7434ad5');
CREATE TABLE members (
	project_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	PRIMARY KEY (project_id, user_id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "members" VALUES('066410bb86e7d0b42d23b0','066410bb933626b86c85d0','edit');
CREATE TABLE messages (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	session_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	text TEXT NOT NULL, 
	status TEXT NOT NULL, 
	diff TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	run_id TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "messages" VALUES('066410be16789f1ca7de81',1798872931.66201,'066410be14964582a47cec','user','What is wrong with the median?','done','','',NULL);
INSERT INTO "messages" VALUES('066410be7c936ebcd24ac2',1798872938.3535414,'066410be14964582a47cec','agent','It takes the upper value.
','done','','',NULL);
CREATE TABLE note_versions (
	notes_dir TEXT NOT NULL, 
	name TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	author TEXT, 
	saved_at DOUBLE NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (notes_dir, name, version)
);
INSERT INTO "note_versions" VALUES('/tmp/gema0-release/repo/.gema0','idea.md',1,'admin',1798872939.3218088,'Take the mean.');
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	target TEXT NOT NULL, 
	payload JSON NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_at DOUBLE NOT NULL
);
CREATE TABLE plan_attempts (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	plan_run_id TEXT NOT NULL, 
	item_id TEXT NOT NULL, 
	repo TEXT NOT NULL, 
	checks JSON NOT NULL, 
	conflicts JSON NOT NULL, 
	follow_up INTEGER NOT NULL, 
	run_id TEXT, 
	cause JSON, landings JSON DEFAULT '[]' NOT NULL, earlier_runs JSON DEFAULT '[]' NOT NULL, requeued JSON, accepted_head TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(plan_run_id) REFERENCES plan_runs (id) ON DELETE CASCADE
);
INSERT INTO "plan_attempts" VALUES('066410bba52b732977bad9',1798872890.6822491,'066410bb97e070b567e071','066410bb96975238151b0c','/tmp/gema0-release/repo','["test -e planned"]','[]',0,'plan-n3zqm','null','[{"number": 1, "before": {"/tmp/gema0-release/repo": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7"}, "after": {"/tmp/gema0-release/repo": "03441ea4a4597763abc4e4eb6b2a84bff957e66d"}, "head": "03441ea4a4597763abc4e4eb6b2a84bff957e66d"}]','[]','null',NULL);
CREATE TABLE plan_items (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	description TEXT NOT NULL, 
	priority TEXT NOT NULL, 
	status TEXT NOT NULL, 
	depends_on JSON NOT NULL, 
	checks JSON NOT NULL, 
	agent TEXT, 
	repo_path TEXT, 
	run_id TEXT, 
	repo_paths JSON DEFAULT '[]' NOT NULL, allow_test_edits JSON DEFAULT '[]' NOT NULL, claims JSON DEFAULT '[]' NOT NULL, issue TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "plan_items" VALUES('066410bb96975238151b0c',1798872889.7268574,'066410bb86e7d0b42d23b0','Plan','','medium','todo','[]','["test -e planned"]','toucher',NULL,'plan-n3zqm','[]','[]','[]',NULL);
INSERT INTO "plan_items" VALUES('066410bc9fcfd7e4386f5a',1798872907.1083307,'066410bb86e7d0b42d23b0','Later','','low','todo','["066410bb96975238151b0c"]','[]',NULL,NULL,NULL,'[]','[]','[]',NULL);
CREATE TABLE plan_runs (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	holder TEXT, 
	parallel INTEGER NOT NULL, 
	generation INTEGER NOT NULL, 
	cost_before DOUBLE NOT NULL, 
	flags JSON NOT NULL, 
	notify JSON NOT NULL, 
	integration_branches JSON NOT NULL, 
	max_cost DOUBLE, 
	max_time DOUBLE, 
	lease_until DOUBLE, halt_cause JSON, item_ids JSON DEFAULT '[]' NOT NULL, pull_requests JSON DEFAULT '{}' NOT NULL, seconds DOUBLE DEFAULT '0' NOT NULL, rewind_failure JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "plan_runs" VALUES('066410bb97e070b567e071',1798872889.8110752,'066410bb86e7d0b42d23b0','ended',NULL,4,1,0.0,'{}','{"webhook": null, "command": null, "on": ["done", "blocked"]}','{"/tmp/gema0-release/repo": {"repo": "/tmp/gema0-release/repo", "base": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7", "tip": "03441ea4a4597763abc4e4eb6b2a84bff957e66d", "rules": {"checks": ["pytest"], "setup": null, "teardown": null, "carry": [], "parallel_checks": false, "select_tests": true, "commit_gates": true, "hidden": null, "junit": null, "coverage": null, "allow_test_changes": [], "allow_test_edits": [], "sensitive_paths": null, "tolerate_failing": false, "must_pass": [], "require_new_test": false, "claims": [], "claim_timeout": 300.0, "preview": null, "check_network": "auto", "pass_env": [], "readable": [], "writable": [], "agent": null, "model": null, "fallback": [], "architect": null, "auditor": null, "invariants": [], "branch": "gema0/", "fetch": false, "squash": false, "trusted_reviewers": [], "workdir": "", "neighbours": [], "limits": {"max_iterations": 30, "max_same_hash": 3, "max_same_brief": 6, "max_consecutive_llm_calls": 6, "turn_timeout": 1800.0, "check_timeout": 900.0, "max_time": 14400.0, "max_cost": null, "cooldown_ms": 0}, "agents": {"asker": {"name": "asker", "kind": "command", "command": "printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"", "output": "text", "model": null, "base_url": null, "api_key_env": null, "key_is_stored": false, "window": null, "mcp": {}, "max_idle_calls": 40, "context_window": null, "pass_env": [], "readable": [], "writable": [], "protected": []}, "fixer": {"name": "fixer", "kind": "command", "command": "cat > stats.py <<''END''\ndef median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2:\n        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\nEND\necho Fixed.", "output": "text", "model": null, "base_url": null, "api_key_env": null, "key_is_stored": false, "window": null, "mcp": {}, "max_idle_calls": 40, "context_window": null, "pass_env": [], "readable": [], "writable": [], "protected": []}, "helper": {"name": "helper", "kind": "builtin", "command": null, "output": "text", "model": "scripted", "base_url": "http://127.0.0.1:33539/v1", "api_key_env": null, "key_is_stored": true, "window": null, "mcp": {}, "max_idle_calls": 40, "context_window": null, "pass_env": [], "readable": [], "writable": [], "protected": []}, "toucher": {"name": "toucher", "kind": "command", "command": "touch planned", "output": "text", "model": null, "base_url": null, "api_key_env": null, "key_is_stored": false, "window": null, "mcp": {}, "max_idle_calls": 40, "context_window": null, "pass_env": [], "readable": [], "writable": [], "protected": []}}, "notify": {"webhook": null, "command": null, "on": ["done", "blocked"]}, "auto_land": null}, "base_branch": "main", "is_base_fetched": false, "update_runs": []}}',NULL,NULL,NULL,'null','["066410bb96975238151b0c"]','{}',16.435465484997621,'null');
CREATE TABLE projects (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	icon TEXT NOT NULL, 
	color TEXT NOT NULL, 
	invariants JSON NOT NULL, 
	workspace TEXT, 
	owner_id TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(owner_id) REFERENCES users (id)
);
INSERT INTO "projects" VALUES('066410bb86e7d0b42d23b0',1798872888.6988506,'Статистика','','flask','','["No new dependencies"]','/tmp/gema0-release/repo','066410bb7175c367d4b712');
CREATE TABLE proposals (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	author TEXT NOT NULL, 
	text TEXT NOT NULL, 
	iteration INTEGER, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE pushes (
	id INTEGER NOT NULL, 
	notes_dir TEXT NOT NULL, 
	desktop TEXT NOT NULL, 
	target TEXT NOT NULL, 
	text TEXT NOT NULL, 
	priority TEXT NOT NULL, 
	status TEXT NOT NULL, 
	project_id TEXT, 
	run_id TEXT, 
	file TEXT, 
	"key" TEXT, 
	last_error TEXT, 
	automatic BOOLEAN NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_at DOUBLE NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('09006C8087F88AB88442078B75188E8B','runs-4-e3b0c442',NULL,4,NULL,NULL,1,0,5.0,1798872887810,1798872887783,'gema0',NULL,NULL,NULL,NULL);
CREATE TABLE repos (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	repo_path TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	type TEXT NOT NULL, 
	url TEXT, 
	ssh_key_id TEXT, 
	updated_at DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_repos_project_id_repo_path UNIQUE (project_id, repo_path), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(ssh_key_id) REFERENCES ssh_keys (id) ON DELETE SET NULL
);
INSERT INTO "repos" VALUES('066410bb959a5db8c2e6c1',1798872889.6620538,'066410bb86e7d0b42d23b0','.','','local',NULL,NULL,1798872889.6620383);
CREATE TABLE run_attachments (
	run_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	content TEXT NOT NULL, 
	is_sealed BOOLEAN NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	PRIMARY KEY (run_id, "key", part), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE run_messages (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	run_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE run_queue (
	run_id TEXT NOT NULL, 
	label TEXT NOT NULL, source TEXT DEFAULT '' NOT NULL, in_editor BOOLEAN DEFAULT 0 NOT NULL, handoff_after INTEGER, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE run_receipts (
	run_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (run_id, number), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "run_receipts" VALUES('plan-n3zqm',1,'{
  "receipt": {
    "format": 1,
    "run": "plan-n3zqm",
    "goal": "Plan",
    "agent": "toucher",
    "turns": [
      {
        "agent": "toucher",
        "model": null,
        "first": 1,
        "count": 1,
        "seconds": 3.341,
        "cost_usd": null,
        "false_claims": 0,
        "ended": ""
      }
    ],
    "branch": "gema0/plan-n3zqm",
    "base": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7",
    "head": "03441ea4a4597763abc4e4eb6b2a84bff957e66d",
    "acceptance_tests": null,
    "commits": [
      "03441ea4a4597763abc4e4eb6b2a84bff957e66d"
    ],
    "report": {
      "summary": "The agent left no message.",
      "assumptions": "",
      "questions": "",
      "notes": ""
    },
    "verdict": {
      "status": "verified",
      "proof": "exit_code_only",
      "checks": [
        {
          "command": "test -e planned",
          "exit_code": 0,
          "seconds": 0.03,
          "timed_out": false,
          "output": "",
          "network": "closed",
          "failed_on_base": false
        }
      ],
      "tests": {
        "passed": 0,
        "failed": 0,
        "skipped": 0,
        "unaffected": 0,
        "fixed": [],
        "broken": [],
        "missing": [],
        "flaky": [],
        "tolerated": [],
        "failures": [],
        "omitted": {}
      },
      "findings": [],
      "claims": [],
      "unproven": [
        "The checks report no single tests, so only their exit codes are known.",
        "No check reported the tests in tests/test_median.py. Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. Have it write JUnit XML, and set `junit` to that file.",
        "Whether the checks use what changed in planned was not measured."
      ],
      "coverage": null,
      "files": [
        {
          "path": "planned",
          "status": "added",
          "added": 0,
          "removed": 0,
          "link_to": null
        }
      ],
      "files_omitted": 0,
      "changes_only": null,
      "audit": null,
      "audit_files": {},
      "left_out": [],
      "step_sections": [],
      "assurance": "nothing_broke",
      "headline": "nothing broke: the checks pass, by exit code only"
    },
    "approvals": [],
    "decisions": [],
    "messages": [],
    "attachments": [],
    "usage": {
      "input_tokens": 0,
      "output_tokens": 0,
      "cost_usd": null
    },
    "seconds": 3.3,
    "sandboxed": true,
    "not_proven": [
      "The checks report no single tests, so only their exit codes are known.",
      "No check reported the tests in tests/test_median.py. Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. Have it write JUnit XML, and set `junit` to that file.",
      "Whether the checks use what changed in planned was not measured.",
      "No auditor checked the work against the project''s invariants."
    ],
    "finished_at": "2027-01-02T06:54:54.460008Z"
  },
  "public_key": "QX+/akwbFynvF5aZazqk+dhDxUnjVRGzOZ6s4ZFXOXU=",
  "signature": "XUJROopA0Vcy6kjhli/jIOHUpvcMj33RHxpq6Hr9y714hbkWuMIvo41T+7IyZsqvA/pZ9EjcduzsQHRfC1afBw=="
}
');
INSERT INTO "run_receipts" VALUES('fix-median-ka6mq',1,'{
  "receipt": {
    "format": 1,
    "run": "fix-median-ka6mq",
    "goal": "Fix the median",
    "agent": "fixer",
    "turns": [
      {
        "agent": "fixer",
        "model": null,
        "first": 1,
        "count": 1,
        "seconds": 9.967,
        "cost_usd": null,
        "false_claims": 0,
        "ended": ""
      }
    ],
    "branch": "gema0/fix-median-ka6mq",
    "base": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7",
    "head": "317c187a7bf0fb54a2461cbf455cb2b958511cb2",
    "acceptance_tests": null,
    "commits": [
      "317c187a7bf0fb54a2461cbf455cb2b958511cb2"
    ],
    "report": {
      "summary": "Fixed.",
      "assumptions": "",
      "questions": "",
      "notes": ""
    },
    "verdict": {
      "status": "verified",
      "proof": "red_to_green",
      "checks": [
        {
          "command": "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest",
          "exit_code": 0,
          "seconds": 1.123,
          "timed_out": false,
          "output": "",
          "network": "closed",
          "failed_on_base": false
        }
      ],
      "tests": {
        "passed": 2,
        "failed": 0,
        "skipped": 0,
        "unaffected": 0,
        "fixed": [
          "tests/test_median.py::test_even_length"
        ],
        "broken": [],
        "missing": [],
        "flaky": [],
        "tolerated": [],
        "failures": [],
        "omitted": {}
      },
      "findings": [],
      "claims": [],
      "unproven": [],
      "coverage": {
        "changed": 4,
        "run": 4,
        "not_run": [],
        "not_measured": []
      },
      "files": [
        {
          "path": "stats.py",
          "status": "modified",
          "added": 4,
          "removed": 1,
          "link_to": null
        }
      ],
      "files_omitted": 0,
      "changes_only": null,
      "audit": null,
      "audit_files": {},
      "left_out": [],
      "step_sections": [
        {
          "label": "probe",
          "title": "Probe",
          "summary": "a failure planted in the tests was reported",
          "quote": "",
          "items": [],
          "omitted": 0,
          "is_minor": false,
          "is_one_thing": false,
          "attachments": []
        }
      ],
      "assurance": "proven",
      "headline": "proven: 1 test went from red to green, 2 pass"
    },
    "approvals": [],
    "decisions": [],
    "messages": [],
    "attachments": [],
    "usage": {
      "input_tokens": 0,
      "output_tokens": 0,
      "cost_usd": null
    },
    "seconds": 10.0,
    "sandboxed": true,
    "not_proven": [
      "No auditor checked the work against the project''s invariants."
    ],
    "finished_at": "2027-01-02T06:55:17.652921Z"
  },
  "public_key": "QX+/akwbFynvF5aZazqk+dhDxUnjVRGzOZ6s4ZFXOXU=",
  "signature": "t/ky4vFHjE1TxilEbt7nqX2DXFkhTPpMbfNBHFYcwA7qGcOnuJpq+cSX1l2SRIA/uGgGpIdX16G6daCT9SSOCA=="
}
');
INSERT INTO "run_receipts" VALUES('fix-median-ka6mq',2,'{
  "receipt": {
    "format": 1,
    "run": "fix-median-ka6mq",
    "goal": "Fix the median",
    "agent": "toucher",
    "turns": [
      {
        "agent": "fixer",
        "model": null,
        "first": 1,
        "count": 1,
        "seconds": 10.155,
        "cost_usd": null,
        "false_claims": 0,
        "ended": ""
      },
      {
        "agent": "toucher",
        "model": null,
        "first": 2,
        "count": 1,
        "seconds": 4.534,
        "cost_usd": null,
        "false_claims": 0,
        "ended": ""
      }
    ],
    "branch": "gema0/fix-median-ka6mq",
    "base": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7",
    "head": "97e8c1117c39319df9a734aa88911cebebda758a",
    "acceptance_tests": null,
    "commits": [
      "317c187a7bf0fb54a2461cbf455cb2b958511cb2",
      "97e8c1117c39319df9a734aa88911cebebda758a"
    ],
    "report": {
      "summary": "The agent left no message.",
      "assumptions": "",
      "questions": "",
      "notes": ""
    },
    "verdict": {
      "status": "verified",
      "proof": "red_to_green",
      "checks": [
        {
          "command": "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest",
          "exit_code": 0,
          "seconds": 1.113,
          "timed_out": false,
          "output": "",
          "network": "closed",
          "failed_on_base": false
        }
      ],
      "tests": {
        "passed": 2,
        "failed": 0,
        "skipped": 0,
        "unaffected": 0,
        "fixed": [
          "tests/test_median.py::test_even_length"
        ],
        "broken": [],
        "missing": [],
        "flaky": [],
        "tolerated": [],
        "failures": [],
        "omitted": {}
      },
      "findings": [],
      "claims": [],
      "unproven": [
        "Whether the checks use what changed in planned was not measured."
      ],
      "coverage": {
        "changed": 4,
        "run": 4,
        "not_run": [],
        "not_measured": [
          "planned"
        ]
      },
      "files": [
        {
          "path": "planned",
          "status": "added",
          "added": 0,
          "removed": 0,
          "link_to": null
        },
        {
          "path": "stats.py",
          "status": "modified",
          "added": 4,
          "removed": 1,
          "link_to": null
        }
      ],
      "files_omitted": 0,
      "changes_only": null,
      "audit": null,
      "audit_files": {},
      "left_out": [],
      "step_sections": [
        {
          "label": "probe",
          "title": "Probe",
          "summary": "a failure planted in the tests was reported",
          "quote": "",
          "items": [],
          "omitted": 0,
          "is_minor": false,
          "is_one_thing": false,
          "attachments": []
        }
      ],
      "assurance": "proven",
      "headline": "proven: 1 test went from red to green, 2 pass"
    },
    "approvals": [],
    "decisions": [
      "Changed the agent to toucher. (admin, 2027-01-02 06:55 UTC)"
    ],
    "messages": [
      "Add a note."
    ],
    "attachments": [],
    "usage": {
      "input_tokens": 0,
      "output_tokens": 0,
      "cost_usd": null
    },
    "seconds": 14.7,
    "sandboxed": true,
    "not_proven": [
      "Whether the checks use what changed in planned was not measured.",
      "No auditor checked the work against the project''s invariants."
    ],
    "finished_at": "2027-01-02T06:55:26.808970Z"
  },
  "public_key": "QX+/akwbFynvF5aZazqk+dhDxUnjVRGzOZ6s4ZFXOXU=",
  "signature": "XieVci+fN7T2uLFLtbK1eMUbzxKyFOIkqtOSJq1hBsuypOLBYV7HKLPWp/uu1KWbX2DRXC8oKiTmP9HiaBLvBw=="
}
');
INSERT INTO "run_receipts" VALUES('fix-median-s2w2q',1,'{
  "receipt": {
    "format": 1,
    "run": "fix-median-s2w2q",
    "goal": "Fix the median",
    "agent": "fixer",
    "turns": [
      {
        "agent": "fixer",
        "model": null,
        "first": 1,
        "count": 1,
        "seconds": 2.887,
        "cost_usd": null,
        "false_claims": 0,
        "ended": ""
      }
    ],
    "branch": "gema0/fix-median-s2w2q",
    "base": "7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7",
    "head": "6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce",
    "acceptance_tests": null,
    "commits": [
      "6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce"
    ],
    "report": {
      "summary": "Fixed.",
      "assumptions": "",
      "questions": "",
      "notes": ""
    },
    "verdict": {
      "status": "verified",
      "proof": "exit_code_only",
      "checks": [
        {
          "command": "grep -q middle stats.py",
          "exit_code": 0,
          "seconds": 0.03,
          "timed_out": false,
          "output": "",
          "network": "closed",
          "failed_on_base": false
        }
      ],
      "tests": {
        "passed": 0,
        "failed": 0,
        "skipped": 0,
        "unaffected": 0,
        "fixed": [],
        "broken": [],
        "missing": [],
        "flaky": [],
        "tolerated": [],
        "failures": [],
        "omitted": {}
      },
      "findings": [],
      "claims": [],
      "unproven": [
        "The checks report no single tests, so only their exit codes are known.",
        "No check reported the tests in tests/test_median.py. Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. Have it write JUnit XML, and set `junit` to that file.",
        "Which changed lines the checks ran was not measured in stats.py. Set `coverage` to an LCOV or Cobertura file that they write."
      ],
      "coverage": null,
      "files": [
        {
          "path": "stats.py",
          "status": "modified",
          "added": 4,
          "removed": 1,
          "link_to": null
        }
      ],
      "files_omitted": 0,
      "changes_only": null,
      "audit": null,
      "audit_files": {},
      "left_out": [],
      "step_sections": [],
      "assurance": "nothing_broke",
      "headline": "nothing broke: the checks pass, by exit code only"
    },
    "approvals": [],
    "decisions": [],
    "messages": [],
    "attachments": [],
    "usage": {
      "input_tokens": 0,
      "output_tokens": 0,
      "cost_usd": null
    },
    "seconds": 2.9,
    "sandboxed": true,
    "not_proven": [
      "The checks report no single tests, so only their exit codes are known.",
      "No check reported the tests in tests/test_median.py. Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. Have it write JUnit XML, and set `junit` to that file.",
      "Which changed lines the checks ran was not measured in stats.py. Set `coverage` to an LCOV or Cobertura file that they write.",
      "No auditor checked the work against the project''s invariants."
    ],
    "finished_at": "2027-01-02T06:55:30.443737Z"
  },
  "public_key": "QX+/akwbFynvF5aZazqk+dhDxUnjVRGzOZ6s4ZFXOXU=",
  "signature": "sBNUjNzxvGsuHZciV42OSHM1y79hjK6+JAda76aejeam/qGNSHYXkswLZws+jtISgItQnoJvuXEJwHeNOeoAAw=="
}
');
CREATE TABLE runs (
	id TEXT NOT NULL, 
	notes_dir TEXT NOT NULL, 
	phase TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	state TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	generation INTEGER NOT NULL, 
	stop_requested BOOLEAN NOT NULL, 
	lease_until DOUBLE, 
	project_id TEXT, 
	holder TEXT, 
	stop_cause TEXT, 
	accepted_into TEXT, cause_kind TEXT, discarded_at DOUBLE, pull_request TEXT, is_picked BOOLEAN, head TEXT DEFAULT '' NOT NULL, cost_usd DOUBLE, accepted_as TEXT, reverted_as TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('plan-n3zqm','/tmp/gema0-release/home/runs/plan-n3zqm/work/.gema0','done','{"id":"plan-n3zqm","goal":"Plan","repo":"/tmp/gema0-release/repo","base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","notes_dir":"/tmp/gema0-release/home/runs/plan-n3zqm/work/.gema0","executor":{"name":"toucher","kind":"command","command":"touch planned","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]},"policy":{"checks":["test -e planned"],"setup":null,"teardown":null,"carry":[],"parallel_checks":false,"select_tests":true,"commit_gates":true,"hidden":null,"junit":null,"coverage":null,"allow_test_changes":[],"allow_test_edits":[],"sensitive_paths":null,"tolerate_failing":false,"must_pass":[],"require_new_test":false,"claims":[],"claim_timeout":300.0,"preview":null,"check_network":"auto","pass_env":[],"readable":[],"writable":[],"check_timeout":900.0,"workdir":"","neighbours":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"auditor_is_automatic":false,"fallback":[],"race":[],"invariants":[],"background":"","in_place":false,"unconfined":null,"dirty_on":null,"left_out":[],"base_branch":null,"is_base_fetched":false,"branch_pattern":"gema0/{run}","follows":null,"issue":null,"squash":false,"auto_land":null,"project_id":"066410bb86e7d0b42d23b0","plan_item_id":null,"step_by_hand":false,"may_answer":"if_checks_pass","notify":{"webhook":null,"command":null,"on":["blocked"]},"member_repos":[],"needs":[],"origin":null}','{"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"head":"03441ea4a4597763abc4e4eb6b2a84bff957e66d","proof_base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","clock":1798872894.5677593,"phase":"done","action":"seal","cause":null,"iteration":1,"elapsed":3.5038196349996724,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"waited":0.0,"limited_until":{},"rivals_cost":0.0,"turns":[{"agent":"toucher","model":null,"first":1,"count":1,"seconds":3.504,"cost_usd":null,"false_claims":0,"ended":""}],"steps":["Plan"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"test -e planned","exit_code":1,"seconds":0.04,"timed_out":false,"output":"","network":"closed","failed_on_base":true}],"tests":{"passed":0,"failed":0,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[],"claims":[],"unproven":[],"coverage":null,"files":[],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"instruction":"# Task (iteration 1 of at most 30)\n\n## Goal\n\nPlan\n\n## Invariants\n\n- No new dependencies\n\n## Where things stand\n\nBefore any change, `test -e planned` exits with 1.\n\n### Checks\n\ntest -e planned: exit 1 in 0s\n\n## Done when\n\n- This passes: `test -e planned`\n- The checks have no network, apart from servers that they start on localhost.\n\n## Evidence\n\nPassing checks show only that nothing broke. For a fix or new behaviour, the best evidence is a test that fails without your change. For other work, do not invent one: say under `## Claims` which of these fit.\n\n- `same: COMMAND`, for a refactor or an upgrade: it succeeds, with the same output before and after\n- `changes: COMMAND`, for new behaviour: it succeeds after the change, and its output differs\n- `faster: COMMAND`, for a speed-up: it gives the same output, and takes less time beyond the noise\n- `steady: TEST`, for a flaky test: repeated, it fails at times before the change and never after\n- `tests: PATH`, for added tests: the new tests fail on faults planted in PATH that the old tests miss\n- `refactor: PATH`, for a refactor: the tests are unchanged, and fail on faults planted in the changed lines of PATH\n\nGema0 checks each by itself on the old code and on the new, and sends a false one back. A command has to run the changed code, and should print what it computes. Write it inline, or commit its script: both sides run the same bytes. A test that only adds a case to well-tested lines needs no claim.\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Follow the conventions that the project states, as in CONTRIBUTING.md or AGENTS.md. Change nothing that the goal does not need, and leave no scratch file or report behind.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If the goal itself needs an existing test to change, change it, report `done`, and say why under `## Test changes`. A person decides.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/plan-n3zqm/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial, blocked or answered (just one)\n## Summary\nWhat the whole change does, and why. With `answered`, the answer itself.\n## Claims\nOne on each line, or \"None\".\n## Assumptions\nWhat you decided where the goal was open.\n## Questions\nWhat the person should decide. If you cannot go on without it, report `blocked`.\n## Notes\nWhat the person must do or know, such as a migration to run on deploy.\n## Useful commands\nOnly those that you had to discover and that the next agent here will need, one on each line: `COMMAND`: what for.\n## Commit message\nFor the whole change, in the style of this project''s history.\n## Test changes\nOnly if existing tests had to change: which, and why.\n## Disputes\nOnly if a finding, a claim or an auditor''s test is wrong about the goal: which, and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n\nLeave out any other section that has nothing in it. The person reads the summary, assumptions, questions and notes first, so keep them short. Report `answered` if the goal asks only for an answer, and leave every file as it was. A picture or a log that they should see goes into the folder `attachments` beside the report.\n","messages":[],"earlier_messages":[],"update_note":"","conflicts":[],"unmarked_conflicts":{},"proven_tests":[],"stale_report":null,"outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"done","summary":"The agent left no message.","assumptions":null,"questions":null,"notes":null,"claims":null,"unread_claims":[],"checks":"","blockers":"","test_changes":"","disputes":"","commit_message":"","commands":""},"report_problem":null,"whole_report":{"summary":"The agent left no message.","assumptions":"","questions":"","notes":""},"claims":[],"withdrawn":{},"attachments":[],"tree":"89b29fb2fe2c726c9274b20b0cf536bc14ceba93","judged_tree":"89b29fb2fe2c726c9274b20b0cf536bc14ceba93","verdict":{"status":"verified","proof":"exit_code_only","checks":[{"command":"test -e planned","exit_code":0,"seconds":0.03,"timed_out":false,"output":"","network":"closed","failed_on_base":false}],"tests":{"passed":0,"failed":0,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[],"claims":[],"unproven":["The checks report no single tests, so only their exit codes are known.","No check reported the tests in tests/test_median.py. Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. Have it write JUnit XML, and set `junit` to that file.","Whether the checks use what changed in planned was not measured."],"coverage":null,"files":[{"path":"planned","status":"added","added":0,"removed":0,"link_to":null}],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"commit_message":"","advice":"","vetoed":false,"audit":null,"audited_tree":null,"unaudited":null,"counterexamples":{"files":{},"tests":[]},"has_used_bare_veto":false,"asked_for_evidence":false,"contested":[],"approved":[],"is_block_lifted":false,"decisions":[],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a","89b29fb2fe2c726c9274b20b0cf536bc14ceba93"],"is_new_tree":true,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"03441ea4a4597763abc4e4eb6b2a84bff957e66d","claim":"done","summary":"The agent left no message.","status":"verified","passed":0,"failed":0,"result":"nothing broke: the checks pass, by exit code only","at":1798872894.4041505}]}',1798872890.6757698,1,0,NULL,'066410bb86e7d0b42d23b0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'03441ea4a4597763abc4e4eb6b2a84bff957e66d',NULL,NULL,NULL);
INSERT INTO "runs" VALUES('fix-median-ka6mq','/tmp/gema0-release/home/runs/fix-median-ka6mq/work/.gema0','done','{"id":"fix-median-ka6mq","goal":"Fix the median","repo":"/tmp/gema0-release/repo","base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","notes_dir":"/tmp/gema0-release/home/runs/fix-median-ka6mq/work/.gema0","executor":{"name":"toucher","kind":"command","command":"touch planned","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]},"policy":{"checks":["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"],"setup":null,"teardown":null,"carry":[],"parallel_checks":false,"select_tests":true,"commit_gates":true,"hidden":null,"junit":null,"coverage":null,"allow_test_changes":[],"allow_test_edits":[],"sensitive_paths":null,"tolerate_failing":false,"must_pass":[],"require_new_test":false,"claims":[],"claim_timeout":300.0,"preview":null,"check_network":"auto","pass_env":[],"readable":[],"writable":[],"check_timeout":900.0,"workdir":"","neighbours":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"auditor_is_automatic":false,"fallback":[],"race":[],"invariants":[],"background":"Recent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.\n- Gema0: The plan is done: 1 done.","in_place":false,"unconfined":null,"dirty_on":null,"left_out":[],"base_branch":"main","is_base_fetched":false,"branch_pattern":"gema0/{run}","follows":null,"issue":null,"squash":false,"auto_land":null,"project_id":"066410bb86e7d0b42d23b0","plan_item_id":null,"step_by_hand":false,"may_answer":"yes","notify":{"webhook":null,"command":null,"on":["done","blocked"]},"member_repos":[],"needs":[],"origin":null}','{"limits":{"max_iterations":31,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14410.155223287997,"max_cost":null,"cooldown_ms":0},"head":"97e8c1117c39319df9a734aa88911cebebda758a","proof_base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","clock":1798872926.8866467,"phase":"done","action":"seal","cause":null,"iteration":2,"elapsed":14.8248749749946,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"waited":0.0,"limited_until":{},"rivals_cost":0.0,"turns":[{"agent":"fixer","model":null,"first":1,"count":1,"seconds":10.155,"cost_usd":null,"false_claims":0,"ended":""},{"agent":"toucher","model":null,"first":2,"count":1,"seconds":4.67,"cost_usd":null,"false_claims":0,"ended":""}],"steps":["Fix the median"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest","exit_code":1,"seconds":0.896,"timed_out":false,"output":"============================= test session starts ==============================\nplatform linux -- Python 3.11.17, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/gema0-release/home/runs/fix-median-ka6mq/proof\nconfigfile: pytest.ini\ncollected 2 items\n\ntests/test_median.py .F                                                  [100%]\n\n=================================== FAILURES ===================================\n_______________________________ test_even_length _______________________________\n\n    def test_even_length():\n>       assert median([4, 1, 3, 2]) == 2.5\nE       assert 3 == 2.5\nE        +  where 3 = median([4, 1, 3, 2])\n\ntests/test_median.py:9: AssertionError\n=========================== short test summary info ============================\nFAILED tests/test_median.py::test_even_length - assert 3 == 2.5\n +  where 3 = median([4, 1, 3, 2])\n========================= 1 failed, 1 passed in 0.06s ==========================","network":"closed","failed_on_base":true}],"tests":{"passed":1,"failed":1,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[{"test":"tests/test_median.py::test_even_length","message":"def test_even_length():\n>       assert median([4, 1, 3, 2]) == 2.5\nE       assert 3 == 2.5\nE        +  where 3 = median([4, 1, 3, 2])\n\ntests/test_median.py:9: AssertionError"}],"omitted":{}},"findings":[],"claims":[],"unproven":[],"coverage":null,"files":[],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"instruction":"# Task (iteration 2 of at most 31)\n\n## Goal\n\nFix the median\n\n## Invariants\n\n- No new dependencies\n\n## Background\n\nRecent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.\n- Gema0: The plan is done: 1 done.\n\n## From the person who set the goal\n\nAdd a note.\n\nWhere a message differs from the goal or from an earlier message, it comes first.\n\n## The last report\n\n```markdown\n## Summary\nFixed.\n```\n\n## Changed so far\n\n- stats.py: modified, +4 -1\n\n## Review of the last turn\n\nResult: proven: 1 test went from red to green, 2 pass\n\n## Done when\n\n- This passes: `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest`\n- The checks have no network, apart from servers that they start on localhost.\n\n## Evidence\n\nPassing checks show only that nothing broke. For a fix or new behaviour, the best evidence is a test that fails without your change. For other work, do not invent one: say under `## Claims` which of these fit.\n\n- `same: COMMAND`, for a refactor or an upgrade: it succeeds, with the same output before and after\n- `changes: COMMAND`, for new behaviour: it succeeds after the change, and its output differs\n- `faster: COMMAND`, for a speed-up: it gives the same output, and takes less time beyond the noise\n- `steady: TEST`, for a flaky test: repeated, it fails at times before the change and never after\n- `tests: PATH`, for added tests: the new tests fail on faults planted in PATH that the old tests miss\n- `refactor: PATH`, for a refactor: the tests are unchanged, and fail on faults planted in the changed lines of PATH\n\nGema0 checks each by itself on the old code and on the new, and sends a false one back. A command has to run the changed code, and should print what it computes. Write it inline, or commit its script: both sides run the same bytes. A test that only adds a case to well-tested lines needs no claim.\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Follow the conventions that the project states, as in CONTRIBUTING.md or AGENTS.md. Change nothing that the goal does not need, and leave no scratch file or report behind.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If the goal itself needs an existing test to change, change it, report `done`, and say why under `## Test changes`. A person decides.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/fix-median-ka6mq/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial, blocked or answered (just one)\n## Summary\nWhat the whole change does, and why. With `answered`, the answer itself.\n## Claims\nOne on each line, or \"None\".\n## Assumptions\nWhat you decided where the goal was open.\n## Questions\nWhat the person should decide. If you cannot go on without it, report `blocked`.\n## Notes\nWhat the person must do or know, such as a migration to run on deploy.\n## Useful commands\nOnly those that you had to discover and that the next agent here will need, one on each line: `COMMAND`: what for.\n## Commit message\nFor the whole change, in the style of this project''s history.\n## Test changes\nOnly if existing tests had to change: which, and why.\n## Disputes\nOnly if a finding, a claim or an auditor''s test is wrong about the goal: which, and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n\nLeave out any other section that has nothing in it. The person reads the summary, assumptions, questions and notes first, so keep them short. Report `answered` if the goal asks only for an answer, and leave every file as it was. A picture or a log that they should see goes into the folder `attachments` beside the report.\n","messages":[],"earlier_messages":["Add a note."],"update_note":"","conflicts":[],"unmarked_conflicts":{},"proven_tests":["tests/test_median.py::test_even_length"],"stale_report":null,"outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"done","summary":"The agent left no message.","assumptions":null,"questions":null,"notes":null,"claims":null,"unread_claims":[],"checks":"","blockers":"","test_changes":"","disputes":"","commit_message":"","commands":""},"report_problem":null,"whole_report":{"summary":"The agent left no message.","assumptions":"","questions":"","notes":""},"claims":[],"withdrawn":{},"attachments":[],"tree":"a78fd0ef70e96f31ea3f1623ee1d1c818386b676","judged_tree":"a78fd0ef70e96f31ea3f1623ee1d1c818386b676","verdict":{"status":"verified","proof":"red_to_green","checks":[{"command":"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest","exit_code":0,"seconds":1.113,"timed_out":false,"output":"","network":"closed","failed_on_base":false}],"tests":{"passed":2,"failed":0,"skipped":0,"unaffected":0,"fixed":["tests/test_median.py::test_even_length"],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[],"claims":[],"unproven":["Whether the checks use what changed in planned was not measured."],"coverage":{"changed":4,"run":4,"not_run":[],"not_measured":["planned"]},"files":[{"path":"planned","status":"added","added":0,"removed":0,"link_to":null},{"path":"stats.py","status":"modified","added":4,"removed":1,"link_to":null}],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[{"label":"probe","title":"Probe","summary":"a failure planted in the tests was reported","quote":"","items":[],"omitted":0,"is_minor":false,"is_one_thing":false,"attachments":[]}]},"commit_message":"","advice":"","vetoed":false,"audit":null,"audited_tree":null,"unaudited":null,"counterexamples":{"files":{},"tests":[]},"has_used_bare_veto":false,"asked_for_evidence":false,"contested":[],"approved":[],"is_block_lifted":false,"decisions":[{"by":"admin","at":1798872921.758267,"text":"Changed the agent to toucher.","keys":[]}],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a","e7db81229871df13fc755be0dc8bfd88d921d0c6","a78fd0ef70e96f31ea3f1623ee1d1c818386b676"],"is_new_tree":true,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"317c187a7bf0fb54a2461cbf455cb2b958511cb2","claim":"done","summary":"Fixed.","status":"verified","passed":2,"failed":0,"result":"proven: 1 test went from red to green, 2 pass","at":1798872917.5877757},{"number":2,"commit":"97e8c1117c39319df9a734aa88911cebebda758a","claim":"done","summary":"The agent left no message.","status":"verified","passed":2,"failed":0,"result":"proven: 1 test went from red to green, 2 pass","at":1798872926.7500181}]}',1798872907.3445494,3,0,NULL,'066410bb86e7d0b42d23b0',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'97e8c1117c39319df9a734aa88911cebebda758a',NULL,NULL,NULL);
INSERT INTO "runs" VALUES('fix-median-e2npa','/tmp/gema0-release/home/runs/fix-median-e2npa/work/.gema0','blocked','{"id":"fix-median-e2npa","goal":"Fix the median","repo":"/tmp/gema0-release/repo","base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","notes_dir":"/tmp/gema0-release/home/runs/fix-median-e2npa/work/.gema0","executor":{"name":"asker","kind":"command","command":"printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]},"policy":{"checks":["grep -q middle stats.py"],"setup":null,"teardown":null,"carry":[],"parallel_checks":false,"select_tests":true,"commit_gates":true,"hidden":null,"junit":null,"coverage":null,"allow_test_changes":[],"allow_test_edits":[],"sensitive_paths":null,"tolerate_failing":false,"must_pass":[],"require_new_test":false,"claims":[],"claim_timeout":300.0,"preview":null,"check_network":"auto","pass_env":[],"readable":[],"writable":[],"check_timeout":900.0,"workdir":"","neighbours":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"auditor_is_automatic":false,"fallback":[],"race":[],"invariants":[],"background":"Recent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.\n- Gema0: The plan is done: 1 done.\n- fixer: Done: Fix the median. On gema0/fix-median-ka6mq after 1 iteration; proven: 1 test went from red to green, 2 pass.","in_place":false,"unconfined":null,"dirty_on":null,"left_out":[],"base_branch":"main","is_base_fetched":false,"branch_pattern":"gema0/{run}","follows":null,"issue":null,"squash":false,"auto_land":null,"project_id":"066410bb86e7d0b42d23b0","plan_item_id":null,"step_by_hand":false,"may_answer":"yes","notify":{"webhook":null,"command":null,"on":["done","blocked"]},"member_repos":[],"needs":[],"origin":null}','{"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"head":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","proof_base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","clock":1798872921.385925,"phase":"blocked","action":"instruct","cause":{"kind":"agent_question","text":"Which median?","path":null,"used":0.0,"limit":0.0,"remedies":["answer"],"quote":"","keys":[]},"iteration":1,"elapsed":2.7867108670016023,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"waited":0.0,"limited_until":{},"rivals_cost":0.0,"turns":[{"agent":"asker","model":null,"first":1,"count":1,"seconds":2.787,"cost_usd":null,"false_claims":0,"ended":""}],"steps":["Fix the median"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"grep -q middle stats.py","exit_code":1,"seconds":0.052,"timed_out":false,"output":"","network":"closed","failed_on_base":true}],"tests":{"passed":0,"failed":0,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[],"claims":[],"unproven":[],"coverage":null,"files":[],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"instruction":"# Task (iteration 1 of at most 30)\n\n## Goal\n\nFix the median\n\n## Invariants\n\n- No new dependencies\n\n## Background\n\nRecent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.\n- Gema0: The plan is done: 1 done.\n- fixer: Done: Fix the median. On gema0/fix-median-ka6mq after 1 iteration; proven: 1 test went from red to green, 2 pass.\n\n## Where things stand\n\nBefore any change, `grep -q middle stats.py` exits with 1.\n\n### Checks\n\ngrep -q middle stats.py: exit 1 in 0.1s\n\n## Done when\n\n- This passes: `grep -q middle stats.py`\n- The checks have no network, apart from servers that they start on localhost.\n\n## Evidence\n\nPassing checks show only that nothing broke. For a fix or new behaviour, the best evidence is a test that fails without your change. For other work, do not invent one: say under `## Claims` which of these fit.\n\n- `same: COMMAND`, for a refactor or an upgrade: it succeeds, with the same output before and after\n- `changes: COMMAND`, for new behaviour: it succeeds after the change, and its output differs\n- `faster: COMMAND`, for a speed-up: it gives the same output, and takes less time beyond the noise\n- `steady: TEST`, for a flaky test: repeated, it fails at times before the change and never after\n- `tests: PATH`, for added tests: the new tests fail on faults planted in PATH that the old tests miss\n- `refactor: PATH`, for a refactor: the tests are unchanged, and fail on faults planted in the changed lines of PATH\n\nGema0 checks each by itself on the old code and on the new, and sends a false one back. A command has to run the changed code, and should print what it computes. Write it inline, or commit its script: both sides run the same bytes. A test that only adds a case to well-tested lines needs no claim.\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Follow the conventions that the project states, as in CONTRIBUTING.md or AGENTS.md. Change nothing that the goal does not need, and leave no scratch file or report behind.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If the goal itself needs an existing test to change, change it, report `done`, and say why under `## Test changes`. A person decides.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/fix-median-e2npa/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial, blocked or answered (just one)\n## Summary\nWhat the whole change does, and why. With `answered`, the answer itself.\n## Claims\nOne on each line, or \"None\".\n## Assumptions\nWhat you decided where the goal was open.\n## Questions\nWhat the person should decide. If you cannot go on without it, report `blocked`.\n## Notes\nWhat the person must do or know, such as a migration to run on deploy.\n## Useful commands\nOnly those that you had to discover and that the next agent here will need, one on each line: `COMMAND`: what for.\n## Commit message\nFor the whole change, in the style of this project''s history.\n## Test changes\nOnly if existing tests had to change: which, and why.\n## Disputes\nOnly if a finding, a claim or an auditor''s test is wrong about the goal: which, and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n\nLeave out any other section that has nothing in it. The person reads the summary, assumptions, questions and notes first, so keep them short. Report `answered` if the goal asks only for an answer, and leave every file as it was. A picture or a log that they should see goes into the folder `attachments` beside the report.\n","messages":[],"earlier_messages":[],"update_note":"","conflicts":[],"unmarked_conflicts":{},"proven_tests":[],"stale_report":"2557105:56:1798872921129005953","outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"blocked","summary":"Stuck.","assumptions":null,"questions":null,"notes":null,"claims":null,"unread_claims":[],"checks":"","blockers":"Which median?","test_changes":"","disputes":"","commit_message":"","commands":""},"report_problem":null,"whole_report":{"summary":"Stuck.","assumptions":"","questions":"","notes":""},"claims":[],"withdrawn":{},"attachments":[],"tree":"a4341dd7d7b44480623065b9ce82d4b3e780618a","judged_tree":"a4341dd7d7b44480623065b9ce82d4b3e780618a","verdict":{"status":"failed","proof":null,"checks":[{"command":"grep -q middle stats.py","exit_code":1,"seconds":0.052,"timed_out":false,"output":"","network":"closed","failed_on_base":true}],"tests":{"passed":0,"failed":0,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[{"kind":"empty_diff","blocking":true,"path":null,"line":null,"message":"Nothing was changed.","test":null,"is_test_edit":false,"approved":false,"change":"","on_base":null}],"claims":[],"unproven":[],"coverage":null,"files":[],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"commit_message":"","advice":"","vetoed":false,"audit":null,"audited_tree":null,"unaudited":null,"counterexamples":{"files":{},"tests":[]},"has_used_bare_veto":false,"asked_for_evidence":false,"contested":[],"approved":[],"is_block_lifted":false,"decisions":[],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a"],"is_new_tree":false,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","claim":"blocked","summary":"Stuck.","status":null,"passed":0,"failed":0,"result":"nothing was changed","at":1798872921.385925}]}',1798872918.2312067,1,0,NULL,'066410bb86e7d0b42d23b0',NULL,NULL,NULL,'agent_question',NULL,NULL,NULL,'7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7',NULL,NULL,NULL);
INSERT INTO "runs" VALUES('fix-median-s2w2q','/tmp/gema0-release/home/runs/fix-median-s2w2q/work/.gema0','done','{"id":"fix-median-s2w2q","goal":"Fix the median","repo":"/tmp/gema0-release/repo","base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","notes_dir":"/tmp/gema0-release/home/runs/fix-median-s2w2q/work/.gema0","executor":{"name":"fixer","kind":"command","command":"cat > stats.py <<''END''\ndef median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2:\n        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\nEND\necho Fixed.","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"context_window":null,"pass_env":[],"readable":[],"writable":[],"protected":[]},"policy":{"checks":["grep -q middle stats.py"],"setup":null,"teardown":null,"carry":[],"parallel_checks":false,"select_tests":true,"commit_gates":true,"hidden":null,"junit":null,"coverage":null,"allow_test_changes":[],"allow_test_edits":[],"sensitive_paths":null,"tolerate_failing":false,"must_pass":[],"require_new_test":false,"claims":[],"claim_timeout":300.0,"preview":null,"check_network":"auto","pass_env":[],"readable":[],"writable":[],"check_timeout":900.0,"workdir":"","neighbours":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"auditor_is_automatic":false,"fallback":[],"race":[],"invariants":[],"background":"Recent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.\n- Gema0: The plan is done: 1 done.\n- fixer: Done: Fix the median. On gema0/fix-median-ka6mq after 1 iteration; proven: 1 test went from red to green, 2 pass.\n- asker: Blocked (agent_blocked): Fix the median. The agent says: \"Which median?\"\n- toucher: Done: Fix the median. On gema0/fix-median-ka6mq after 2 iterations; proven: 1 test went from red to green, 2 pass.","in_place":false,"unconfined":null,"dirty_on":null,"left_out":[],"base_branch":"main","is_base_fetched":false,"branch_pattern":"gema0/{run}","follows":null,"issue":null,"squash":false,"auto_land":null,"project_id":"066410bb86e7d0b42d23b0","plan_item_id":null,"step_by_hand":false,"may_answer":"yes","notify":{"webhook":null,"command":null,"on":["done","blocked"]},"member_repos":[],"needs":[],"origin":null}','{"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"head":"6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce","proof_base":"7a5baf278e46cd2bfcefa2a7b890d2c151e0acb7","clock":1798872930.5089574,"phase":"done","action":"seal","cause":null,"iteration":1,"elapsed":3.006344302002617,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"waited":0.0,"limited_until":{},"rivals_cost":0.0,"turns":[{"agent":"fixer","model":null,"first":1,"count":1,"seconds":3.006,"cost_usd":null,"false_claims":0,"ended":""}],"steps":["Fix the median"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"grep -q middle stats.py","exit_code":1,"seconds":0.052,"timed_out":false,"output":"","network":"closed","failed_on_base":true}],"tests":{"passed":0,"failed":0,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[],"claims":[],"unproven":[],"coverage":null,"files":[],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"instruction":"# Task (iteration 1 of at most 30)\n\n## Goal\n\nFix the median\n\n## Invariants\n\n- No new dependencies\n\n## Background\n\nRecent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.\n- Gema0: The plan is done: 1 done.\n- fixer: Done: Fix the median. On gema0/fix-median-ka6mq after 1 iteration; proven: 1 test went from red to green, 2 pass.\n- asker: Blocked (agent_blocked): Fix the median. The agent says: \"Which median?\"\n- toucher: Done: Fix the median. On gema0/fix-median-ka6mq after 2 iterations; proven: 1 test went from red to green, 2 pass.\n\n## Where things stand\n\nBefore any change, `grep -q middle stats.py` exits with 1.\n\n### Checks\n\ngrep -q middle stats.py: exit 1 in 0.1s\n\n## Done when\n\n- This passes: `grep -q middle stats.py`\n- The checks have no network, apart from servers that they start on localhost.\n\n## Evidence\n\nPassing checks show only that nothing broke. For a fix or new behaviour, the best evidence is a test that fails without your change. For other work, do not invent one: say under `## Claims` which of these fit.\n\n- `same: COMMAND`, for a refactor or an upgrade: it succeeds, with the same output before and after\n- `changes: COMMAND`, for new behaviour: it succeeds after the change, and its output differs\n- `faster: COMMAND`, for a speed-up: it gives the same output, and takes less time beyond the noise\n- `steady: TEST`, for a flaky test: repeated, it fails at times before the change and never after\n- `tests: PATH`, for added tests: the new tests fail on faults planted in PATH that the old tests miss\n- `refactor: PATH`, for a refactor: the tests are unchanged, and fail on faults planted in the changed lines of PATH\n\nGema0 checks each by itself on the old code and on the new, and sends a false one back. A command has to run the changed code, and should print what it computes. Write it inline, or commit its script: both sides run the same bytes. A test that only adds a case to well-tested lines needs no claim.\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Follow the conventions that the project states, as in CONTRIBUTING.md or AGENTS.md. Change nothing that the goal does not need, and leave no scratch file or report behind.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If the goal itself needs an existing test to change, change it, report `done`, and say why under `## Test changes`. A person decides.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/fix-median-s2w2q/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial, blocked or answered (just one)\n## Summary\nWhat the whole change does, and why. With `answered`, the answer itself.\n## Claims\nOne on each line, or \"None\".\n## Assumptions\nWhat you decided where the goal was open.\n## Questions\nWhat the person should decide. If you cannot go on without it, report `blocked`.\n## Notes\nWhat the person must do or know, such as a migration to run on deploy.\n## Useful commands\nOnly those that you had to discover and that the next agent here will need, one on each line: `COMMAND`: what for.\n## Commit message\nFor the whole change, in the style of this project''s history.\n## Test changes\nOnly if existing tests had to change: which, and why.\n## Disputes\nOnly if a finding, a claim or an auditor''s test is wrong about the goal: which, and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n\nLeave out any other section that has nothing in it. The person reads the summary, assumptions, questions and notes first, so keep them short. Report `answered` if the goal asks only for an answer, and leave every file as it was. A picture or a log that they should see goes into the folder `attachments` beside the report.\n","messages":[],"earlier_messages":[],"update_note":"","conflicts":[],"unmarked_conflicts":{},"proven_tests":[],"stale_report":null,"outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"done","summary":"Fixed.","assumptions":null,"questions":null,"notes":null,"claims":null,"unread_claims":[],"checks":"","blockers":"","test_changes":"","disputes":"","commit_message":"","commands":""},"report_problem":null,"whole_report":{"summary":"Fixed.","assumptions":"","questions":"","notes":""},"claims":[],"withdrawn":{},"attachments":[],"tree":"e7db81229871df13fc755be0dc8bfd88d921d0c6","judged_tree":"e7db81229871df13fc755be0dc8bfd88d921d0c6","verdict":{"status":"verified","proof":"exit_code_only","checks":[{"command":"grep -q middle stats.py","exit_code":0,"seconds":0.03,"timed_out":false,"output":"","network":"closed","failed_on_base":false}],"tests":{"passed":0,"failed":0,"skipped":0,"unaffected":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[],"omitted":{}},"findings":[],"claims":[],"unproven":["The checks report no single tests, so only their exit codes are known.","No check reported the tests in tests/test_median.py. Either none runs them; or a tool in between drops the variables through which Gema0 asks for a report, such as NODE_OPTIONS, PYTEST_ADDOPTS and PATH; or Gema0 has no reader for their runner. Have it write JUnit XML, and set `junit` to that file.","Which changed lines the checks ran was not measured in stats.py. Set `coverage` to an LCOV or Cobertura file that they write."],"coverage":null,"files":[{"path":"stats.py","status":"modified","added":4,"removed":1,"link_to":null}],"files_omitted":0,"changes_only":null,"audit":null,"audit_files":{},"left_out":[],"step_sections":[]},"commit_message":"","advice":"","vetoed":false,"audit":null,"audited_tree":null,"unaudited":null,"counterexamples":{"files":{},"tests":[]},"has_used_bare_veto":false,"asked_for_evidence":false,"contested":[],"approved":[],"is_block_lifted":false,"decisions":[],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a","e7db81229871df13fc755be0dc8bfd88d921d0c6"],"is_new_tree":true,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce","claim":"done","summary":"Fixed.","status":"verified","passed":0,"failed":0,"result":"nothing broke: the checks pass, by exit code only","at":1798872930.3889654}]}',1798872927.2655361,2,0,NULL,'066410bb86e7d0b42d23b0',NULL,NULL,NULL,NULL,1798872931.2253444,NULL,NULL,'6f04c0a0b9bbb8a5d12c6c2a3ec01e3f5c6be1ce',NULL,NULL,NULL);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "secrets" VALUES('receipts','gAAAAABrOJ83J1BHGtT2gHjg2V-DksZQKLHZ_RtNs0JOlJGpNJ89Ra0amvMN_CJMtR8SO2fyfyXMOlQmhckQCzNFE1r_-FRZSGyp7Pbfrnb_qyi28FaCgLOf4A60jFeza4YAzqLGvYOI');
INSERT INTO "secrets" VALUES('agent/helper','gAAAAABrOJ84DzqlIydm1G9J0it2u9Zn2SIGnPsrWlp8Tw2229FAdd5jh4AE0xBzZkschmhS2lEm74ki6tOcRkXwURv4vcftxw==');
INSERT INTO "secrets" VALUES('ssh-key/066410bb8631e7926c7905','gAAAAABrOJ84jW5Uk96BghYI2L-6L4PKdXYSW_VYOSgDz3CWyH83gmgUTY7l8ETJvDT2dB61a_SRe_fSPojuFh16AXLr-U3QWYU_X2NJCOpxnkMgrvj26elSPLwPXKuLOUkMHiK8Qbv6TF9wM4K0rUzyTSHgKyovkxnTZsShItWubEfyIk0FMdsX1SSi8GD4Qz6CZ2IDnto4bOEsV1QPJV9S3VbDpgXS57ZlWDJy00_wu7G-dOeqsMVpeA6jxpmMVr83uu3EHxoueg8-54O_ntWHwost-_UjaKzhbu2N8Bj9RYM8ejNtJejf9TrlV47jzgBVdR2J1C-yVZ_w0SkjMR2XczUUE-4DRmEuDnw-8qqBj8sLD91JuZdU48UyL3eKSFbffjnPH059btC21Zcv_jNM2RNFe0s5SJ2WG49r8KEgsmli1G3cCwzN4944u84-L274tWHvdbr3h0fFHwiIn9rhnYJp2CkvgsBrxI87miUUmHR1tnU-ko2HhAM3WAJDUmzwsFv6QjmFHV4Z0xHP3Ukgb2L2KtJ8cAs6pYAjCFDZFfDPoAJfsbNw0vyX69LcOHYBUb-PNx9MRRvnfMRdKyCq0Vt9Wpu8YA==');
INSERT INTO "secrets" VALUES('bus/066410be8dc084d3d36292/key','gAAAAABrOJ9rsq4TPgU3NxznRZuRVXu05-fcNf9Uv-jI8PcQfH6Zi4nEjpS62Cltpp3tBYRhgdOwr_2JEIB47vIpnYsK9GY65fqn_3RVmpvpcjXMqcfd_UWtON_kCH9nw9UPAhgLbh0ueFdUvGoexDoIU4MkD45Z8RHFfRQESeg2SEl19DM4eEY=');
INSERT INTO "secrets" VALUES('bus/066410be8dc084d3d36292/webhook','gAAAAABrOJ9rWSKk1Dfv9gvzJ_Qv35z7p83SnzyuUUcrL04qrEIrsiIQP3lQ6hTxRSVZ6a-nuO77k8aKm_XM3UdZXqXPSVVx7SRgyKUTCbO2vFlsE8lTl81Pzh-hgH1i8RNr6KAJTqvx84GAt8ZpHenjJcMuBcEmnLLbXrnm7lPF-4Dvq1NuAOw=');
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	title TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	project_id TEXT, 
	owner_id TEXT NOT NULL, 
	is_replying BOOLEAN NOT NULL, 
	lease_until DOUBLE, 
	abort_requested BOOLEAN, 
	agent TEXT, 
	holder TEXT, 
	memory TEXT, generation INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE SET NULL, 
	FOREIGN KEY(owner_id) REFERENCES users (id)
);
INSERT INTO "sessions" VALUES('066410be14964582a47cec',1798872931.538522,'A dialog','act','066410bb86e7d0b42d23b0','066410bb7175c367d4b712',0,NULL,0,'helper',NULL,'[{"parts":[{"content":"What is wrong with the median?","timestamp":"2027-01-02T06:55:38.303719Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"It takes the upper value.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":1000,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":100,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":null,"timestamp":"2027-01-02T06:55:38.352594Z","request_timestamp":"2027-01-02T06:55:38.304208Z","duration":"PT0.080788S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:33539/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chat","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]',1);
CREATE TABLE ssh_keys (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	name TEXT NOT NULL, 
	public_key TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	has_passphrase BOOLEAN NOT NULL, 
	agents JSON NOT NULL, projects JSON DEFAULT '[]' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "ssh_keys" VALUES('066410bb8631e7926c7905',1798872888.652278,'deploy','ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPeBiX4a9Jwb88v0SL73TpkpNYsL+N8zrqwG7k5hP42B','SHA256:qTb+AgxWUgRc4VHMJd6lsFikoPhD1L4KMnjrX5/goeM',0,'["fixer"]','[]');
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE switches (
	name TEXT NOT NULL, 
	enabled BOOLEAN NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "switches" VALUES('first_token',0);
INSERT INTO "switches" VALUES('autonomy',0);
CREATE TABLE tasks (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	bus_id TEXT NOT NULL, 
	goal TEXT NOT NULL, 
	priority TEXT NOT NULL, 
	status TEXT NOT NULL, 
	advice TEXT NOT NULL, 
	steps JSON NOT NULL, 
	"order" JSON NOT NULL, 
	progress JSON NOT NULL, 
	base TEXT, 
	runner TEXT, 
	architect TEXT, 
	idempotency_key TEXT, 
	detail TEXT, 
	signed_state TEXT, 
	receipt TEXT, 
	is_open BOOLEAN NOT NULL, cause JSON, generation INTEGER DEFAULT '0' NOT NULL, holder TEXT, lease_until DOUBLE, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_tasks_project_id_idempotency_key UNIQUE (project_id, idempotency_key), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(bus_id) REFERENCES buses (id) ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES('066410be929a04c610b53d',1798872939.7970226,'066410bb86e7d0b42d23b0','066410be8dc084d3d36292','Fix the median','medium','planning','','[]','{"number": 0, "at": 0.0, "message": null, "approve": false, "keys": [], "by": ""}','null',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,'null',0,NULL,NULL);
CREATE TABLE todos (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	session_id TEXT NOT NULL, 
	content TEXT NOT NULL, 
	status TEXT NOT NULL, 
	plan_item_id TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	FOREIGN KEY(plan_item_id) REFERENCES plan_items (id) ON DELETE SET NULL
);
INSERT INTO "todos" VALUES('066410be8a086ff825623c',1798872939.2354641,'066410be14964582a47cec','Look again','pending','066410bb96975238151b0c');
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	user_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	expires_at DOUBLE, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_digest UNIQUE (digest), 
	FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "tokens" VALUES('066410bb71dec1d947a036',1798872887.3202839,'066410bb7175c367d4b712','GEMA0_API_TOKEN','api','8faff7469a8d2265e846be2963d9c3be91e78e0513b39c46444515f83bf7c45e',NULL);
INSERT INTO "tokens" VALUES('066410bb7ee6625624af2d',1798872888.1742075,'066410bb7175c367d4b712','link','link','21b10357292f22742603151a078d35ee9d23cbd2def3702414f91b5751212ea2',1798876488.174154);
INSERT INTO "tokens" VALUES('066410bb9339dea0a67a37',1798872889.5062742,'066410bb933626b86c85d0','first','api','35107fe366d0d708bdb7c70ab82593faad83c63b12dd774914cb3acd06e87e39',NULL);
CREATE TABLE users (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	name TEXT NOT NULL, 
	login TEXT NOT NULL, 
	role TEXT NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	password_hash TEXT, 
	oidc_subject TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_users_login UNIQUE (login), 
	CONSTRAINT uq_users_oidc_subject UNIQUE (oidc_subject)
);
INSERT INTO "users" VALUES('066410bb7175c367d4b712',1798872887.2936328,'admin','admin','admin',0,NULL,NULL);
INSERT INTO "users" VALUES('066410bb933626b86c85d0',1798872889.505342,'member','member','user',0,'$argon2id$v=19$m=65536,t=3,p=4$qE/5o1cKq0pEBmu8GR/iRg$ocTGVPgZuvLUWUZlmnBxwpHejcNpFzI+RRCC1gUOvq4',NULL);
CREATE TABLE webhook_deliveries (
	digest TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE "work_log" (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT, 
	author TEXT NOT NULL, 
	text TEXT NOT NULL, 
	run_id TEXT, 
	kind TEXT, 
	repo TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "work_log" VALUES('066410bbe1051e53cac80b',1798872894.6045945,'066410bb86e7d0b42d23b0','toucher','Done: Plan. On gema0/plan-n3zqm after 1 iteration; nothing broke: the checks pass, by exit code only.','plan-n3zqm',NULL,NULL);
INSERT INTO "work_log" VALUES('066410bc9b56cd0e09ff45',1798872906.8151991,'066410bb86e7d0b42d23b0','Gema0','The plan is done: 1 done.',NULL,NULL,NULL);
INSERT INTO "work_log" VALUES('066410bd42a5cf5ef1cea6',1798872917.7799361,'066410bb86e7d0b42d23b0','fixer','Done: Fix the median. On gema0/fix-median-ka6mq after 1 iteration; proven: 1 test went from red to green, 2 pass.','fix-median-ka6mq',NULL,NULL);
INSERT INTO "work_log" VALUES('066410bd79e99801f03cee',1798872921.4017704,'066410bb86e7d0b42d23b0','asker','Blocked (agent_blocked): Fix the median. The agent says: "Which median?"','fix-median-e2npa',NULL,NULL);
INSERT INTO "work_log" VALUES('066410bdcdb846ef8df6de',1798872926.8941681,'066410bb86e7d0b42d23b0','toucher','Done: Fix the median. On gema0/fix-median-ka6mq after 2 iterations; proven: 1 test went from red to green, 2 pass.','fix-median-ka6mq',NULL,NULL);
INSERT INTO "work_log" VALUES('066410be052804e479ec3d',1798872930.5272613,'066410bb86e7d0b42d23b0','fixer','Done: Fix the median. On gema0/fix-median-s2w2q after 1 iteration; nothing broke: the checks pass, by exit code only.','fix-median-s2w2q',NULL,NULL);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	labels JSON NOT NULL, 
	name TEXT NOT NULL, 
	version TEXT NOT NULL, 
	health TEXT NOT NULL, 
	capacity INTEGER NOT NULL, 
	running INTEGER NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	expected_by DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
);
INSERT INTO "workflow_input" VALUES('plan-n3zqm/0/runs-4-e3b0c442','gASVJgAAAAAAAAB9lCiMBGFyZ3OUjApwbGFuLW4zenFtlIWUjAZrd2FyZ3OUfZR1Lg==',1798872890871);
INSERT INTO "workflow_input" VALUES('fix-median-ka6mq/0/runs-4-e3b0c442','gASVLAAAAAAAAAB9lCiMBGFyZ3OUjBBmaXgtbWVkaWFuLWthNm1xlIWUjAZrd2FyZ3OUfZR1Lg==',1798872907420);
INSERT INTO "workflow_input" VALUES('fix-median-e2npa/0/runs-4-e3b0c442','gASVLAAAAAAAAAB9lCiMBGFyZ3OUjBBmaXgtbWVkaWFuLWUybnBhlIWUjAZrd2FyZ3OUfZR1Lg==',1798872918313);
INSERT INTO "workflow_input" VALUES('fix-median-ka6mq/2/runs-4-e3b0c442','gASVLAAAAAAAAAB9lCiMBGFyZ3OUjBBmaXgtbWVkaWFuLWthNm1xlIWUjAZrd2FyZ3OUfZR1Lg==',1798872921941);
INSERT INTO "workflow_input" VALUES('fix-median-s2w2q/0/runs-4-e3b0c442','gASVLAAAAAAAAAB9lCiMBGFyZ3OUjBBmaXgtbWVkaWFuLXMydzJxlIWUjAZrd2FyZ3OUfZR1Lg==',1798872927368);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
);
INSERT INTO "workflow_output" VALUES('plan-n3zqm/0/runs-4-e3b0c442','gAROLg==',NULL,1798872894735);
INSERT INTO "workflow_output" VALUES('fix-median-ka6mq/0/runs-4-e3b0c442','gAROLg==',NULL,1798872917851);
INSERT INTO "workflow_output" VALUES('fix-median-e2npa/0/runs-4-e3b0c442','gAROLg==',NULL,1798872921525);
INSERT INTO "workflow_output" VALUES('fix-median-ka6mq/2/runs-4-e3b0c442','gAROLg==',NULL,1798872926972);
INSERT INTO "workflow_output" VALUES('fix-median-s2w2q/0/runs-4-e3b0c442','gAROLg==',NULL,1798872930572);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('plan-n3zqm/0/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066410bb737c71105375c0',1798872890869,1798872894690,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798872890975,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798872894690,'null',NULL,NULL,0,'gema0','e74eda5d-b6ae-40a3-afe7-bd029a16f269',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fix-median-ka6mq/0/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066410bb737c71105375c0',1798872907419,1798872917850,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798872907467,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798872917850,'null',NULL,NULL,0,'gema0','fa70e137-5fbb-4f59-bd4f-d0663a5e5b82',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fix-median-e2npa/0/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066410bb737c71105375c0',1798872918313,1798872921525,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798872918391,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798872921525,'null',NULL,NULL,0,'gema0','04fe6102-78ea-4ecb-94cb-b3c50ba51e7f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fix-median-ka6mq/2/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066410bb737c71105375c0',1798872921941,1798872926972,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798872921972,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798872926972,'null',NULL,NULL,0,'gema0','060f22eb-6d69-4ba4-846c-9ce0862160a8',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fix-median-s2w2q/0/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066410bb737c71105375c0',1798872927367,1798872930571,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798872927388,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798872930571,'null',NULL,NULL,0,'gema0','1bbca9f0-d354-49ce-b494-8bd5e4d0d563',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE workspace_overlaps (
	project_id TEXT NOT NULL, 
	host_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	PRIMARY KEY (project_id, host_id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(host_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE INDEX ix_runs_created_at ON runs (created_at);
CREATE INDEX ix_runs_project_id_created_at ON runs (project_id, created_at);
CREATE INDEX ix_runs_notes_dir ON runs (notes_dir);
CREATE INDEX ix_runs_phase_created_at ON runs (phase, created_at);
CREATE INDEX ix_proposals_run_id ON proposals (run_id);
CREATE INDEX ix_events_project_id_id ON events (project_id, id);
CREATE INDEX ix_events_run_id_id ON events (run_id, id);
CREATE INDEX ix_events_session_id_id ON events (session_id, id);
CREATE INDEX ix_pushes_run_id ON pushes (run_id);
CREATE INDEX ix_pushes_status ON pushes (status);
CREATE INDEX ix_pushes_notes_dir_id ON pushes (notes_dir, id);
CREATE INDEX ix_pushes_notes_dir_key ON pushes (notes_dir, "key");
CREATE INDEX ix_login_attempts_source ON login_attempts (source);
CREATE INDEX ix_webhook_deliveries_at ON webhook_deliveries (at);
CREATE INDEX ix_tokens_user_id ON tokens (user_id);
CREATE INDEX ix_projects_owner_id ON projects (owner_id);
CREATE INDEX ix_projects_workspace ON projects (workspace);
CREATE INDEX ix_members_user_id ON members (user_id);
CREATE INDEX ix_plan_items_project_id_id ON plan_items (project_id, id);
CREATE INDEX ix_sessions_is_replying ON sessions (is_replying);
CREATE INDEX ix_sessions_owner_id_id ON sessions (owner_id, id);
CREATE INDEX ix_sessions_project_id_id ON sessions (project_id, id);
CREATE INDEX ix_messages_session_id_id ON messages (session_id, id);
CREATE INDEX ix_todos_plan_item_id ON todos (plan_item_id);
CREATE INDEX ix_todos_session_id_id ON todos (session_id, id);
CREATE INDEX ix_plan_runs_status ON plan_runs (status);
CREATE INDEX ix_plan_runs_project_id_id ON plan_runs (project_id, id);
CREATE INDEX ix_plan_attempts_plan_run_id_id ON plan_attempts (plan_run_id, id);
CREATE INDEX ix_tasks_project_id_id ON tasks (project_id, id);
CREATE INDEX ix_tasks_bus_id_is_open ON tasks (bus_id, is_open);
CREATE INDEX ix_run_messages_run_id_id ON run_messages (run_id, id);
CREATE INDEX ix_answers_at ON answers (at);
CREATE INDEX ix_messages_run_id ON messages (run_id);
CREATE INDEX ix_auto_landings_status ON auto_landings (status);
CREATE INDEX ix_work_log_project_id_id ON work_log (project_id, id);
CREATE INDEX ix_work_log_repo ON work_log (repo);
CREATE INDEX ix_imported_tasks_project_id ON imported_tasks (project_id);
CREATE INDEX ix_imported_tasks_item_id ON imported_tasks (item_id);
CREATE INDEX ix_issue_labels_project_id ON issue_labels (project_id);
CREATE INDEX ix_labelled_issues_item_id ON labelled_issues (item_id);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',105);
COMMIT;
