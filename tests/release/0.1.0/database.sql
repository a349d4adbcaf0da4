BEGIN TRANSACTION;
CREATE TABLE agents (
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	CONSTRAINT pk_agents PRIMARY KEY (name)
);
INSERT INTO "agents" VALUES('fixer','{"name":"fixer","kind":"command","command":"cat > stats.py <<''END''\ndef median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2:\n        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\nEND\necho Fixed.","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]}');
INSERT INTO "agents" VALUES('asker','{"name":"asker","kind":"command","command":"printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]}');
INSERT INTO "agents" VALUES('toucher','{"name":"toucher","kind":"command","command":"touch planned","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]}');
INSERT INTO "agents" VALUES('helper','{"name":"helper","kind":"builtin","command":null,"output":"text","model":"scripted","base_url":"http://127.0.0.1:46259/v1","api_key_env":null,"key_is_stored":true,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]}');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0008');
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('332a386a-2cf2-49bc-83ad-11a109b7ab82','1',1798266854000,1798266854000,'gema0');
CREATE TABLE audit (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	user TEXT NOT NULL, 
	action TEXT NOT NULL, 
	project_id TEXT, 
	data JSON NOT NULL, 
	CONSTRAINT pk_audit PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES('066383a11662ba08e5d1b3',1.79826685472840309141e+09,'admin','agent.saved',NULL,'{"name": "fixer", "fields": ["command", "name"]}');
INSERT INTO "audit" VALUES('066383a1169b1a1d231995',1.79826685474283480643e+09,'admin','agent.saved',NULL,'{"name": "asker", "fields": ["command", "name"]}');
INSERT INTO "audit" VALUES('066383a116c3ab776f571e',1.7982668547532179356e+09,'admin','agent.saved',NULL,'{"name": "toucher", "fields": ["command", "name"]}');
INSERT INTO "audit" VALUES('066383a116e73da0124811',1.79826685476232147218e+09,'admin','agent.saved',NULL,'{"name": "helper", "fields": ["api_key", "base_url", "model", "name"]}');
INSERT INTO "audit" VALUES('066383a117173dae8200e8',1798266854.7746,'admin','key.created',NULL,'{"name": "deploy", "fingerprint": "SHA256:iTZwn829HK+fXBFcIMX6HM2QTlfVkNko9pDpvrszo2I", "agents": ["fixer"]}');
INSERT INTO "audit" VALUES('066383a11739e8bcdd8552',1.79826685478347420696e+09,'admin','project.created','066383a11732559481fe84','{"name": "\u0421\u0442\u0430\u0442\u0438\u0441\u0442\u0438\u043a\u0430", "workspace": "/tmp/gema0-release/repo"}');
INSERT INTO "audit" VALUES('066383a11900e4eb0af81f',1.79826685489995908738e+09,'admin','user.created',NULL,'{"name": "member", "role": "user"}');
INSERT INTO "audit" VALUES('066383a11931420c11a7f5',1.79826685491233801837e+09,'admin','member.changed','066383a11732559481fe84','{"name": "member", "role": "edit"}');
INSERT INTO "audit" VALUES('066383a11961549a1f7241',1.7982668549246482849e+09,'admin','repo.changed','066383a11732559481fe84','{"repo_path": "."}');
INSERT INTO "audit" VALUES('066383a1199cd1a122bb02',1.79826685493987321849e+09,'admin','plan.added','066383a11732559481fe84','{"id": "066383a119991bb425ee8a"}');
INSERT INTO "audit" VALUES('066383a11a38ce45268a17',1.79826685497983860964e+09,'admin','plan.started','066383a11732559481fe84','{"id": "066383a119caca04514b36"}');
INSERT INTO "audit" VALUES('066383a1880516b83d7e43',1.79826686217551755904e+09,'admin','plan.added','066383a11732559481fe84','{"id": "066383a18802fd6f08aa17"}');
INSERT INTO "audit" VALUES('066383a188f3ad3e83899b',1.7982668622366089821e+09,'admin','run.created','066383a11732559481fe84','{"id": "fix-median-vvtwn"}');
INSERT INTO "audit" VALUES('066383a1ac44413abfcf68',1.79826686455100655552e+09,'admin','run.created','066383a11732559481fe84','{"id": "fix-median-sbkak"}');
INSERT INTO "audit" VALUES('066383a1b03200553f522d',1.79826686480845570562e+09,'admin','session.created','066383a11732559481fe84','{"id": "066383a1b02f7ba51dc3a4"}');
INSERT INTO "audit" VALUES('066383a1b05f2a913ce7ed',1.798266864820027113e+09,'admin','session.prompted','066383a11732559481fe84','{"id": "066383a1b02f7ba51dc3a4"}');
INSERT INTO "audit" VALUES('066383a1ec3c3ea4112076',1.79826686874323892588e+09,'admin','todo.changed','066383a11732559481fe84','{"id": "066383a1ec3a0384cb47dd"}');
INSERT INTO "audit" VALUES('066383a1ec7184b5f6d84d',1.7982668687568833828e+09,'admin','console.used','066383a11732559481fe84','{"command": "save"}');
INSERT INTO "audit" VALUES('066383a1eca2777404c7d2',1.79826686876941108702e+09,'admin','bus.connected','066383a11732559481fe84','{"id": "066383a1ec9c60eb919f22", "url": "/tmp/gema0-release/remote.git"}');
INSERT INTO "audit" VALUES('066383a1ed038de375948d',1.79826686879427814487e+09,'admin','autonomy.changed',NULL,'{"enabled": false}');
INSERT INTO "audit" VALUES('066383a1ed691c24ed36c4',1.7982668688202643394e+09,'admin','task.created','066383a11732559481fe84','{"id": "066383a1ed68e563d2c28d"}');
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
	changes BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_buses_project_id_url UNIQUE (project_id, url), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "buses" VALUES('066383a1ec9c60eb919f22',1.7982668687678573132e+09,'066383a11732559481fe84','/tmp/gema0-release/remote.git','1bfc7850c9219abff52b4c233afe1900fa3195bc4d6fbe8520b183a48c5da145','782791326c78912b00a7253bd78393907707d12dfa72572a6067100b3ba19cfd',NULL,NULL,NULL,'{"serial":1798266868837,"autonomy":false,"tasks":[]}',2);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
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
INSERT INTO "events" VALUES(1,1.79826685472907304768e+09,'agent.saved',NULL,NULL,NULL,'{"name": "fixer", "fields": ["command", "name"]}');
INSERT INTO "events" VALUES(2,1.79826685474303174018e+09,'agent.saved',NULL,NULL,NULL,'{"name": "asker", "fields": ["command", "name"]}');
INSERT INTO "events" VALUES(3,1.79826685475337839123e+09,'agent.saved',NULL,NULL,NULL,'{"name": "toucher", "fields": ["command", "name"]}');
INSERT INTO "events" VALUES(4,1.79826685476251435275e+09,'agent.saved',NULL,NULL,NULL,'{"name": "helper", "fields": ["api_key", "base_url", "model", "name"]}');
INSERT INTO "events" VALUES(5,1.79826685477479481694e+09,'key.created',NULL,NULL,NULL,'{"name": "deploy", "fingerprint": "SHA256:iTZwn829HK+fXBFcIMX6HM2QTlfVkNko9pDpvrszo2I", "agents": ["fixer"]}');
INSERT INTO "events" VALUES(6,1.79826685478363299365e+09,'project.created','066383a11732559481fe84',NULL,NULL,'{"name": "\u0421\u0442\u0430\u0442\u0438\u0441\u0442\u0438\u043a\u0430", "workspace": "/tmp/gema0-release/repo"}');
INSERT INTO "events" VALUES(7,1.79826685490015959734e+09,'user.created',NULL,NULL,NULL,'{"name": "member", "role": "user"}');
INSERT INTO "events" VALUES(8,1.79826685491250658037e+09,'member.changed','066383a11732559481fe84',NULL,NULL,'{"name": "member", "role": "edit"}');
INSERT INTO "events" VALUES(9,1.79826685492487239837e+09,'repo.changed','066383a11732559481fe84',NULL,NULL,'{"repo_path": "."}');
INSERT INTO "events" VALUES(10,1.79826685494002032287e+09,'plan.added','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119991bb425ee8a"}');
INSERT INTO "events" VALUES(11,1.79826685497957682608e+09,'plan.run','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119caca04514b36", "status": "running"}');
INSERT INTO "events" VALUES(12,1.79826685497995018957e+09,'plan.started','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119caca04514b36"}');
INSERT INTO "events" VALUES(13,1.79826685507718014717e+09,'plan.changed','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119991bb425ee8a"}');
INSERT INTO "events" VALUES(14,1.79826685509966230393e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(15,1.79826685531900882716e+09,'run.notice','066383a11732559481fe84','plan-6uzk5',NULL,'{"text": "Before any change: `test -e planned` exits with 1."}');
INSERT INTO "events" VALUES(16,1.79826685531905913349e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.2, "cost_usd": null}');
INSERT INTO "events" VALUES(17,1.79826685533030557629e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.2, "cost_usd": null}');
INSERT INTO "events" VALUES(18,1.79826685538652896877e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.3, "cost_usd": null}');
INSERT INTO "events" VALUES(19,1.79826685543756175037e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.3, "cost_usd": null}');
INSERT INTO "events" VALUES(20,1.79826685560928630825e+09,'run.notice','066383a11732559481fe84','plan-6uzk5',NULL,'{"text": "Checking that the tests can fail"}');
INSERT INTO "events" VALUES(21,1.79826685561183881754e+09,'run.iteration','066383a11732559481fe84','plan-6uzk5',NULL,'{"number": 1, "commit": "bfad34dd155d2cae1dcf255d752803ed21c7f0b1", "claim": "done", "summary": "The agent left no message.", "status": "verified", "passed": 0, "failed": 0, "result": "verified by exit code only: the checks gave no per-test results", "at": 1798266855.6112154}');
INSERT INTO "events" VALUES(22,1.79826685561187720298e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "seal", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.5, "cost_usd": null}');
INSERT INTO "events" VALUES(23,1.79826685563379478453e+09,'run.state','066383a11732559481fe84','plan-6uzk5',NULL,'{"is_new": true, "phase": "done", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.5, "cost_usd": null}');
INSERT INTO "events" VALUES(24,1.79826685563910508157e+09,'log.added','066383a11732559481fe84',NULL,NULL,'{"id": "066383a12448290bdbd18e"}');
INSERT INTO "events" VALUES(25,1.79826686212536191941e+09,'plan.changed','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119991bb425ee8a"}');
INSERT INTO "events" VALUES(26,1.79826686212730169293e+09,'plan.run','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119caca04514b36", "status": "running"}');
INSERT INTO "events" VALUES(27,1.79826686215133571622e+09,'plan.run','066383a11732559481fe84',NULL,NULL,'{"id": "066383a119caca04514b36", "status": "ended"}');
INSERT INTO "events" VALUES(28,1.7982668621540813446e+09,'log.added','066383a11732559481fe84',NULL,NULL,'{"id": "066383a187b14a7f73f621"}');
INSERT INTO "events" VALUES(29,1.79826686217560720443e+09,'plan.added','066383a11732559481fe84',NULL,NULL,'{"id": "066383a18802fd6f08aa17"}');
INSERT INTO "events" VALUES(30,1.79826686223671245576e+09,'run.created','066383a11732559481fe84',NULL,NULL,'{"id": "fix-median-vvtwn"}');
INSERT INTO "events" VALUES(31,1.7982668622965650558e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(32,1.79826686312644243239e+09,'run.notice','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"text": "Before any change: 1 of 2 tests red (tests/test_median.py::test_even_length)."}');
INSERT INTO "events" VALUES(33,1.79826686312647867206e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.8, "cost_usd": null}');
INSERT INTO "events" VALUES(34,1.79826686313817596437e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.8, "cost_usd": null}');
INSERT INTO "events" VALUES(35,1.7982668631549732685e+09,'run.output','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"text": "Fixed.\n"}');
INSERT INTO "events" VALUES(36,1.79826686315525269502e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.9, "cost_usd": null}');
INSERT INTO "events" VALUES(37,1.79826686318352532388e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.9, "cost_usd": null}');
INSERT INTO "events" VALUES(38,1.79826686375537776949e+09,'run.notice','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"text": "Checking that the tests can fail"}');
INSERT INTO "events" VALUES(39,1.79826686447014760968e+09,'run.iteration','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"number": 1, "commit": "96fadac14c98cee847dd21d19140338bd130567e", "claim": "done", "summary": "Fixed.", "status": "verified", "passed": 2, "failed": 0, "result": "verified: 1 test went from red to green, 2 pass", "at": 1798266864.4699528}');
INSERT INTO "events" VALUES(40,1.79826686447018575668e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "seal", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 2.2, "cost_usd": null}');
INSERT INTO "events" VALUES(41,1.79826686448846459389e+09,'run.state','066383a11732559481fe84','fix-median-vvtwn',NULL,'{"is_new": true, "phase": "done", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 2.2, "cost_usd": null}');
INSERT INTO "events" VALUES(42,1.79826686449095535279e+09,'log.added','066383a11732559481fe84',NULL,NULL,'{"id": "066383a1ab59041265d1bf"}');
INSERT INTO "events" VALUES(43,1.798266864551189661e+09,'run.created','066383a11732559481fe84',NULL,NULL,'{"id": "fix-median-sbkak"}');
INSERT INTO "events" VALUES(44,1.7982668646018877029e+09,'run.state','066383a11732559481fe84','fix-median-sbkak',NULL,'{"is_new": false, "phase": "planning", "owner": "architect", "action": "prepare", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.0, "cost_usd": null}');
INSERT INTO "events" VALUES(45,1.79826686475126409532e+09,'run.notice','066383a11732559481fe84','fix-median-sbkak',NULL,'{"text": "Before any change: `grep -q middle stats.py` exits with 1."}');
INSERT INTO "events" VALUES(46,1.79826686475129747392e+09,'run.state','066383a11732559481fe84','fix-median-sbkak',NULL,'{"is_new": true, "phase": "planning", "owner": "architect", "action": "instruct", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.1, "cost_usd": null}');
INSERT INTO "events" VALUES(47,1.79826686475666117667e+09,'run.state','066383a11732559481fe84','fix-median-sbkak',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "turn", "iteration": 0, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.2, "cost_usd": null}');
INSERT INTO "events" VALUES(48,1.79826686477064037325e+09,'run.state','066383a11732559481fe84','fix-median-sbkak',NULL,'{"is_new": true, "phase": "executing", "owner": "executor", "action": "save", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.2, "cost_usd": null}');
INSERT INTO "events" VALUES(49,1.79826686478608059886e+09,'run.state','066383a11732559481fe84','fix-median-sbkak',NULL,'{"is_new": true, "phase": "review", "owner": "auditor", "action": "verify", "iteration": 1, "max_iterations": 30, "reason": null, "detail": null, "seconds": 0.2, "cost_usd": null}');
INSERT INTO "events" VALUES(50,1.79826686478958225248e+09,'run.iteration','066383a11732559481fe84','fix-median-sbkak',NULL,'{"number": 1, "commit": "bcdcb12580bf2278489ede1151bc6463eaeae3ea", "claim": "blocked", "summary": "Stuck.", "status": "failed", "passed": 0, "failed": 0, "result": "failed: `grep -q middle stats.py` exits with 1", "at": 1798266864.7894807}');
INSERT INTO "events" VALUES(51,1.79826686478960180281e+09,'run.state','066383a11732559481fe84','fix-median-sbkak',NULL,'{"is_new": true, "phase": "blocked", "owner": "human", "action": null, "iteration": 1, "max_iterations": 30, "reason": "agent_blocked", "detail": "The agent says: \"Which median?\" Answer it with `gema0 resume fix-median-sbkak --message \"...\"`.", "seconds": 0.2, "cost_usd": null}');
INSERT INTO "events" VALUES(52,1.79826686479117560388e+09,'log.added','066383a11732559481fe84',NULL,NULL,'{"id": "066383a1afee7886d07395"}');
INSERT INTO "events" VALUES(53,1.79826686480856156344e+09,'session.created','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1b02f7ba51dc3a4"}');
INSERT INTO "events" VALUES(54,1.79826686482018375393e+09,'session.prompted','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1b02f7ba51dc3a4"}');
INSERT INTO "events" VALUES(55,1.79826686482305622095e+09,'session.message','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1b062b91a94bb59", "created_at": 1798266864.8209302, "session_id": "066383a1b02f7ba51dc3a4", "role": "user", "text": "What is wrong with the median?", "status": "done", "diff": "", "detail": "", "run_id": null, "run": null}');
INSERT INTO "events" VALUES(56,1.79826686861906528472e+09,'session.message','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1ea282ca28640fa", "created_at": 1798266868.6070402, "session_id": "066383a1b02f7ba51dc3a4", "role": "agent", "text": "", "status": "streaming", "diff": "", "detail": "", "run_id": null, "run": null}');
INSERT INTO "events" VALUES(57,1.79826686862369108195e+09,'session.delta','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1ea282ca28640fa", "offset": 0, "text": "It "}');
INSERT INTO "events" VALUES(58,1.7982668686286787987e+09,'session.delta','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1ea282ca28640fa", "offset": 3, "text": "takes the upper value.\n"}');
INSERT INTO "events" VALUES(59,1.79826686862978696824e+09,'session.message','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1ea282ca28640fa", "created_at": 1798266868.6070402, "session_id": "066383a1b02f7ba51dc3a4", "role": "agent", "text": "It takes the upper value.\n", "status": "done", "diff": "", "detail": "", "run_id": null, "run": null}');
INSERT INTO "events" VALUES(60,1.79826686869914221765e+09,'session.replied','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"status": "done"}');
INSERT INTO "events" VALUES(61,1.79826686874337029458e+09,'todo.changed','066383a11732559481fe84',NULL,'066383a1b02f7ba51dc3a4','{"id": "066383a1ec3a0384cb47dd"}');
INSERT INTO "events" VALUES(62,1.79826686875404882434e+09,'note.saved','066383a11732559481fe84',NULL,NULL,'{"name": "idea.md", "version": 1}');
INSERT INTO "events" VALUES(63,1.7982668687570211888e+09,'console.used','066383a11732559481fe84',NULL,NULL,'{"command": "save"}');
INSERT INTO "events" VALUES(64,1.79826686876954102518e+09,'bus.connected','066383a11732559481fe84',NULL,NULL,'{"id": "066383a1ec9c60eb919f22", "url": "/tmp/gema0-release/remote.git"}');
INSERT INTO "events" VALUES(65,1.79826686879446887967e+09,'autonomy.changed',NULL,NULL,NULL,'{"enabled": false}');
INSERT INTO "events" VALUES(66,1.79826686882041501995e+09,'task.created','066383a11732559481fe84',NULL,NULL,'{"id": "066383a1ed68e563d2c28d"}');
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE iterations (
	run_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	entry TEXT NOT NULL, 
	PRIMARY KEY (run_id, number), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "iterations" VALUES('plan-6uzk5',1,'{"number":1,"commit":"bfad34dd155d2cae1dcf255d752803ed21c7f0b1","claim":"done","summary":"The agent left no message.","status":"verified","passed":0,"failed":0,"result":"verified by exit code only: the checks gave no per-test results","at":1798266855.6112154}');
INSERT INTO "iterations" VALUES('fix-median-vvtwn',1,'{"number":1,"commit":"96fadac14c98cee847dd21d19140338bd130567e","claim":"done","summary":"Fixed.","status":"verified","passed":2,"failed":0,"result":"verified: 1 test went from red to green, 2 pass","at":1798266864.4699528}');
INSERT INTO "iterations" VALUES('fix-median-sbkak',1,'{"number":1,"commit":"bcdcb12580bf2278489ede1151bc6463eaeae3ea","claim":"blocked","summary":"Stuck.","status":"failed","passed":0,"failed":0,"result":"failed: `grep -q middle stats.py` exits with 1","at":1798266864.7894807}');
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
INSERT INTO "marks" VALUES('/tmp/gema0-release/repo/.gema0','seen CONTRACT.md','2154856:1745:1798266856484646265 c7e30708372baef9230d9ab651a7b352b13f9ed84f078e35030fa32adbd5057e');
INSERT INTO "marks" VALUES('/tmp/gema0-release/repo/.gema0','begun','');
INSERT INTO "marks" VALUES('/tmp/gema0-release/repo/.gema0','seen idea.md','2154986:14:1798266868754377110 8d848fa545e0ee51347c3c566042306f36f64398e6bb147922edfc99c7434ad5');
CREATE TABLE members (
	project_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	CONSTRAINT pk_members PRIMARY KEY (project_id, user_id), 
	CONSTRAINT fk_members_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT fk_members_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "members" VALUES('066383a11732559481fe84','066383a118fdddde9514a4','edit');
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
	CONSTRAINT pk_messages PRIMARY KEY (id), 
	CONSTRAINT fk_messages_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "messages" VALUES('066383a1b062b91a94bb59',1.79826686482093024256e+09,'066383a1b02f7ba51dc3a4','user','What is wrong with the median?','done','','',NULL);
INSERT INTO "messages" VALUES('066383a1ea282ca28640fa',1.79826686860704016684e+09,'066383a1b02f7ba51dc3a4','agent','It takes the upper value.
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
INSERT INTO "note_versions" VALUES('/tmp/gema0-release/repo/.gema0','idea.md',1,'admin',1.79826686875363874439e+09,'Take the mean.');
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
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
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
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
	state TEXT NOT NULL, 
	checks JSON NOT NULL, 
	conflicts JSON NOT NULL, 
	follow_up INTEGER NOT NULL, 
	run_id TEXT, 
	reason TEXT, 
	problem TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(plan_run_id) REFERENCES plan_runs (id) ON DELETE CASCADE
);
INSERT INTO "plan_attempts" VALUES('066383a11ad3b6cea2f9fe',1798266855.01947,'066383a119caca04514b36','066383a119991bb425ee8a','/tmp/gema0-release/repo','landed','["test -e planned"]','[]',0,'plan-6uzk5',NULL,NULL);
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
	run_id TEXT, repo_paths JSON DEFAULT '[]' NOT NULL, 
	CONSTRAINT pk_plan_items PRIMARY KEY (id), 
	CONSTRAINT fk_plan_items_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "plan_items" VALUES('066383a119991bb425ee8a',1.79826685493892693521e+09,'066383a11732559481fe84','Plan','','medium','done','[]','["test -e planned"]','toucher',NULL,'plan-6uzk5','[]');
INSERT INTO "plan_items" VALUES('066383a18802fd6f08aa17',1.7982668621749944687e+09,'066383a11732559481fe84','Later','','low','todo','["066383a119991bb425ee8a"]','[]',NULL,NULL,NULL,'[]');
CREATE TABLE plan_runs (
	id TEXT NOT NULL, 
	project_id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	parallel INTEGER NOT NULL, 
	generation INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE NOT NULL, 
	cost_before DOUBLE NOT NULL, 
	flags JSON NOT NULL, 
	notify JSON NOT NULL, 
	tracks JSON NOT NULL, 
	max_cost DOUBLE, 
	max_time DOUBLE, 
	ended_at DOUBLE, 
	lease_until DOUBLE, 
	halt TEXT, 
	holder TEXT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "plan_runs" VALUES('066383a119caca04514b36','066383a11732559481fe84','ended',4,1,1.79826685495164656641e+09,1.79826685495069766044e+09,0.0,'{}','{"webhook": null, "command": null, "on": ["done", "blocked"]}','{"/tmp/gema0-release/repo": {"repo": "/tmp/gema0-release/repo", "base": "ea69b42e41454112827738ecc0a24faf47aa91d9", "tip": "bfad34dd155d2cae1dcf255d752803ed21c7f0b1", "rules": {"agent": null, "architect": null, "auditor": null, "checks": ["pytest"], "setup": null, "carry": [], "invariants": [], "junit": null, "hidden": null, "allow_test_changes": [], "tolerate_failing": false, "must_pass": [], "require_new_test": false, "check_network": true, "pass_env": [], "writable": [], "limits": {"max_iterations": 30, "max_same_hash": 3, "max_same_brief": 6, "max_consecutive_llm_calls": 6, "turn_timeout": 1800.0, "check_timeout": 900.0, "max_time": 14400.0, "max_cost": null, "cooldown_ms": 0}, "agents": {"asker": {"name": "asker", "kind": "command", "command": "printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"", "output": "text", "model": null, "base_url": null, "api_key_env": null, "key_is_stored": false, "window": null, "mcp": {}, "max_idle_calls": 40, "pass_env": [], "writable": [], "protected": []}, "fixer": {"name": "fixer", "kind": "command", "command": "cat > stats.py <<''END''\ndef median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2:\n        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\nEND\necho Fixed.", "output": "text", "model": null, "base_url": null, "api_key_env": null, "key_is_stored": false, "window": null, "mcp": {}, "max_idle_calls": 40, "pass_env": [], "writable": [], "protected": []}, "helper": {"name": "helper", "kind": "builtin", "command": null, "output": "text", "model": "scripted", "base_url": "http://127.0.0.1:46259/v1", "api_key_env": null, "key_is_stored": true, "window": null, "mcp": {}, "max_idle_calls": 40, "pass_env": [], "writable": [], "protected": []}, "toucher": {"name": "toucher", "kind": "command", "command": "touch planned", "output": "text", "model": null, "base_url": null, "api_key_env": null, "key_is_stored": false, "window": null, "mcp": {}, "max_idle_calls": 40, "pass_env": [], "writable": [], "protected": []}}, "notify": {"webhook": null, "command": null, "on": ["done", "blocked"]}}}}',NULL,NULL,1.79826686215001320832e+09,NULL,NULL,NULL);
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
	CONSTRAINT pk_projects PRIMARY KEY (id), 
	CONSTRAINT fk_projects_owner_id FOREIGN KEY(owner_id) REFERENCES users (id)
);
INSERT INTO "projects" VALUES('066383a11732559481fe84',1.79826685478153896332e+09,'Статистика','','flask','','["No new dependencies"]','/tmp/gema0-release/repo','066383a101eb607c0821ed');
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
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('879892891E96BBA6D1FF6BE963F752DD','runs-4-e3b0c442',NULL,4,NULL,NULL,1,0,1.0,1798266854000,1798266854378,'gema0',NULL,NULL,NULL,NULL);
CREATE TABLE receipts (
	run_id TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "receipts" VALUES('plan-6uzk5','{
  "receipt": {
    "format": 1,
    "run": "plan-6uzk5",
    "goal": "Plan",
    "agent": "toucher",
    "branch": "gema0/plan-6uzk5",
    "base": "ea69b42e41454112827738ecc0a24faf47aa91d9",
    "head": "bfad34dd155d2cae1dcf255d752803ed21c7f0b1",
    "acceptance_tests": null,
    "commits": [
      "bfad34dd155d2cae1dcf255d752803ed21c7f0b1"
    ],
    "verdict": {
      "status": "verified",
      "proof": "exit_code_only",
      "checks": [
        {
          "command": "test -e planned",
          "exit_code": 0,
          "seconds": 0.011,
          "timed_out": false,
          "output": ""
        }
      ],
      "tests": {
        "passed": 0,
        "failed": 0,
        "skipped": 0,
        "fixed": [],
        "broken": [],
        "missing": [],
        "flaky": [],
        "tolerated": [],
        "failures": []
      },
      "findings": [],
      "unproven": [
        "The checks report no single tests, so only their exit codes are known."
      ]
    },
    "approvals": [],
    "usage": {
      "input_tokens": 0,
      "output_tokens": 0,
      "cost_usd": null
    },
    "seconds": 0.5,
    "sandboxed": true,
    "not_proven": [
      "The checks report no single tests, so only their exit codes are known."
    ],
    "finished_at": "2026-12-26T06:34:15.623425Z"
  },
  "public_key": "8PKngj2vFN42S2BgD2Nr49yBU6gJTs0coohuWoC37uo=",
  "signature": "Xi2r7dIm+r4f381jS8NFyRveEOSXnU97RdHoJoIsjHt35tY06YXq7j1PZBdpUcQBynSWIGXnsEFHSI7dTLCgCA=="
}
');
INSERT INTO "receipts" VALUES('fix-median-vvtwn','{
  "receipt": {
    "format": 1,
    "run": "fix-median-vvtwn",
    "goal": "Fix the median",
    "agent": "fixer",
    "branch": "gema0/fix-median-vvtwn",
    "base": "ea69b42e41454112827738ecc0a24faf47aa91d9",
    "head": "96fadac14c98cee847dd21d19140338bd130567e",
    "acceptance_tests": null,
    "commits": [
      "96fadac14c98cee847dd21d19140338bd130567e"
    ],
    "verdict": {
      "status": "verified",
      "proof": "red_to_green",
      "checks": [
        {
          "command": "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest",
          "exit_code": 0,
          "seconds": 0.539,
          "timed_out": false,
          "output": ""
        }
      ],
      "tests": {
        "passed": 2,
        "failed": 0,
        "skipped": 0,
        "fixed": [
          "tests/test_median.py::test_even_length"
        ],
        "broken": [],
        "missing": [],
        "flaky": [],
        "tolerated": [],
        "failures": []
      },
      "findings": [],
      "unproven": []
    },
    "approvals": [],
    "usage": {
      "input_tokens": 0,
      "output_tokens": 0,
      "cost_usd": null
    },
    "seconds": 2.2,
    "sandboxed": true,
    "not_proven": [],
    "finished_at": "2026-12-26T06:34:24.481029Z"
  },
  "public_key": "8PKngj2vFN42S2BgD2Nr49yBU6gJTs0coohuWoC37uo=",
  "signature": "Z0i/9sWqkhRdB5tgrSEHf9yzK+npfIR26Jr2sV50u1WIDd1uuUcc3jnVS1YSlby4Lb0ljxLfgDhOYmQqiHKdBQ=="
}
');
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
	CONSTRAINT pk_repos PRIMARY KEY (id), 
	CONSTRAINT fk_repos_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT fk_repos_ssh_key_id FOREIGN KEY(ssh_key_id) REFERENCES ssh_keys (id) ON DELETE SET NULL, 
	CONSTRAINT uq_repos_project_id_repo_path UNIQUE (project_id, repo_path)
);
INSERT INTO "repos" VALUES('066383a119680dfa2eb4a6',1.79826685492636513712e+09,'066383a11732559481fe84','.','','local',NULL,NULL,1.79826685492578268055e+09);
CREATE TABLE run_queue (
	run_id TEXT NOT NULL, 
	label TEXT NOT NULL, 
	CONSTRAINT pk_run_queue PRIMARY KEY (run_id), 
	CONSTRAINT fk_run_queue_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "run_queue" VALUES('fix-median-vvtwn','');
INSERT INTO "run_queue" VALUES('fix-median-sbkak','');
CREATE TABLE runs (
	id TEXT NOT NULL, 
	project_id TEXT, 
	notes_dir TEXT NOT NULL, 
	phase TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	state TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	generation INTEGER NOT NULL, 
	holder TEXT, 
	lease_until DOUBLE, 
	stop_requested BOOLEAN NOT NULL, stop_reason TEXT, stop_cause TEXT, accepted_into TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('plan-6uzk5','066383a11732559481fe84','/tmp/gema0-release/home/runs/plan-6uzk5/work/.gema0','done','{"id":"plan-6uzk5","goal":"Plan","repo":"/tmp/gema0-release/repo","base":"ea69b42e41454112827738ecc0a24faf47aa91d9","notes_dir":"/tmp/gema0-release/home/runs/plan-6uzk5/work/.gema0","executor":{"name":"toucher","kind":"command","command":"touch planned","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]},"policy":{"checks":["test -e planned"],"check_timeout":900.0,"setup":null,"carry":[],"junit":null,"hidden":null,"allow_test_changes":[],"tolerate_failing":false,"must_pass":[],"require_new_test":false,"check_network":true,"pass_env":[],"writable":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"invariants":["No new dependencies"],"background":"","in_place":false,"unconfined":null,"dirty_on":null,"project_id":"066383a11732559481fe84","plan_item_id":null,"step_by_hand":false,"notify":{"webhook":null,"command":null,"on":["blocked"]},"spans":[],"needs":[],"origin":null}','{"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"head":"bfad34dd155d2cae1dcf255d752803ed21c7f0b1","proof_base":"ea69b42e41454112827738ecc0a24faf47aa91d9","clock":1798266855.6336825,"phase":"done","action":"seal","reason":null,"detail":null,"iteration":1,"elapsed":0.5341155529022217,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"steps":["Plan"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"test -e planned","exit_code":1,"seconds":0.011,"timed_out":false,"output":""}],"tests":{"passed":0,"failed":0,"skipped":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[]},"findings":[],"unproven":[]},"instruction":"# Task (iteration 1 of at most 30)\n\n## Goal\n\nPlan\n\n## Invariants\n\n- No new dependencies\n\n## Where things stand\n\nBefore any change, `test -e planned` exits with 1.\n\n### `test -e planned` exited with 1\n\n```\n\n```\n\n## Done when\n\n- This passes: `test -e planned`\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/plan-6uzk5/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial or blocked (just one)\n## Summary\nWhat changed and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n","messages":[],"stale_report":null,"outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"done","summary":"The agent left no message.","checks":"","blockers":""},"report_problem":null,"tree":"89b29fb2fe2c726c9274b20b0cf536bc14ceba93","judged_tree":"89b29fb2fe2c726c9274b20b0cf536bc14ceba93","verdict":{"status":"verified","proof":"exit_code_only","checks":[{"command":"test -e planned","exit_code":0,"seconds":0.011,"timed_out":false,"output":""}],"tests":{"passed":0,"failed":0,"skipped":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[]},"findings":[],"unproven":["The checks report no single tests, so only their exit codes are known."]},"advice":"","vetoed":false,"asked_for_test":false,"contested":[],"approved":[],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a","89b29fb2fe2c726c9274b20b0cf536bc14ceba93"],"is_new_tree":true,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"bfad34dd155d2cae1dcf255d752803ed21c7f0b1","claim":"done","summary":"The agent left no message.","status":"verified","passed":0,"failed":0,"result":"verified by exit code only: the checks gave no per-test results","at":1798266855.6112154}]}',1.79826685506448030469e+09,1,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('fix-median-vvtwn','066383a11732559481fe84','/tmp/gema0-release/home/runs/fix-median-vvtwn/work/.gema0','done','{"id":"fix-median-vvtwn","goal":"Fix the median","repo":"/tmp/gema0-release/repo","base":"ea69b42e41454112827738ecc0a24faf47aa91d9","notes_dir":"/tmp/gema0-release/home/runs/fix-median-vvtwn/work/.gema0","executor":{"name":"fixer","kind":"command","command":"cat > stats.py <<''END''\ndef median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n    if len(ordered) % 2:\n        return ordered[middle]\n    return (ordered[middle - 1] + ordered[middle]) / 2\nEND\necho Fixed.","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]},"policy":{"checks":["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"],"check_timeout":900.0,"setup":null,"carry":[],"junit":null,"hidden":null,"allow_test_changes":[],"tolerate_failing":false,"must_pass":[],"require_new_test":false,"check_network":true,"pass_env":[],"writable":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"invariants":["No new dependencies"],"background":"Recent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-6uzk5 after 1 iteration; verified by exit code only: the checks gave no per-test results.\n- Gema0: The plan is done: 1 done.","in_place":false,"unconfined":null,"dirty_on":null,"project_id":"066383a11732559481fe84","plan_item_id":null,"step_by_hand":false,"notify":{"webhook":null,"command":null,"on":["done","blocked"]},"spans":[],"needs":[],"origin":null}','{"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"head":"96fadac14c98cee847dd21d19140338bd130567e","proof_base":"ea69b42e41454112827738ecc0a24faf47aa91d9","clock":1798266864.488346,"phase":"done","action":"seal","reason":null,"detail":null,"iteration":1,"elapsed":2.1918699741363525,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"steps":["Fix the median"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest","exit_code":1,"seconds":0.67,"timed_out":false,"output":"============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/gema0-release/home/runs/fix-median-vvtwn/proof\nconfigfile: pytest.ini\ncollected 2 items\n\ntests/test_median.py .F                                                  [100%]\n\n=================================== FAILURES ===================================\n_______________________________ test_even_length _______________________________\n\n    def test_even_length():\n>       assert median([4, 1, 3, 2]) == 2.5\nE       assert 3 == 2.5\nE        +  where 3 = median([4, 1, 3, 2])\n\ntests/test_median.py:9: AssertionError\n=========================== short test summary info ============================\nFAILED tests/test_median.py::test_even_length - assert 3 == 2.5\n========================= 1 failed, 1 passed in 0.04s =========================="}],"tests":{"passed":1,"failed":1,"skipped":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[{"test":"tests/test_median.py::test_even_length","message":"def test_even_length():\n>       assert median([4, 1, 3, 2]) == 2.5\nE       assert 3 == 2.5\nE        +  where 3 = median([4, 1, 3, 2])\n\ntests/test_median.py:9: AssertionError"}]},"findings":[],"unproven":[]},"instruction":"# Task (iteration 1 of at most 30)\n\n## Goal\n\nFix the median\n\n## Invariants\n\n- No new dependencies\n\n## Background\n\nRecent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-6uzk5 after 1 iteration; verified by exit code only: the checks gave no per-test results.\n- Gema0: The plan is done: 1 done.\n\n## Where things stand\n\nBefore any change, 1 of 2 tests red (tests/test_median.py::test_even_length).\n\n### Failing tests\n\ntests/test_median.py::test_even_length\n```\ndef test_even_length():\n>       assert median([4, 1, 3, 2]) == 2.5\nE       assert 3 == 2.5\nE        +  where 3 = median([4, 1, 3, 2])\n\ntests/test_median.py:9: AssertionError\n```\n\n### `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest` exited with 1\n\n```\ncollected 2 items\n\ntests/test_median.py .F                                                  [100%]\n\n=================================== FAILURES ===================================\n_______________________________ test_even_length _______________________________\n\n    def test_even_length():\n>       assert median([4, 1, 3, 2]) == 2.5\nE       assert 3 == 2.5\nE        +  where 3 = median([4, 1, 3, 2])\n\ntests/test_median.py:9: AssertionError\n=========================== short test summary info ============================\nFAILED tests/test_median.py::test_even_length - assert 3 == 2.5\n========================= 1 failed, 1 passed in 0.04s ==========================\n```\n\n## Done when\n\n- This passes: `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest`\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/fix-median-vvtwn/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial or blocked (just one)\n## Summary\nWhat changed and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n","messages":[],"stale_report":null,"outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"done","summary":"Fixed.","checks":"","blockers":""},"report_problem":null,"tree":"e7db81229871df13fc755be0dc8bfd88d921d0c6","judged_tree":"e7db81229871df13fc755be0dc8bfd88d921d0c6","verdict":{"status":"verified","proof":"red_to_green","checks":[{"command":"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest","exit_code":0,"seconds":0.539,"timed_out":false,"output":""}],"tests":{"passed":2,"failed":0,"skipped":0,"fixed":["tests/test_median.py::test_even_length"],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[]},"findings":[],"unproven":[]},"advice":"","vetoed":false,"asked_for_test":false,"contested":[],"approved":[],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a","e7db81229871df13fc755be0dc8bfd88d921d0c6"],"is_new_tree":true,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"96fadac14c98cee847dd21d19140338bd130567e","claim":"done","summary":"Fixed.","status":"verified","passed":2,"failed":0,"result":"verified: 1 test went from red to green, 2 pass","at":1798266864.4699528}]}',1.79826686223318529126e+09,1,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('fix-median-sbkak','066383a11732559481fe84','/tmp/gema0-release/home/runs/fix-median-sbkak/work/.gema0','blocked','{"id":"fix-median-sbkak","goal":"Fix the median","repo":"/tmp/gema0-release/repo","base":"ea69b42e41454112827738ecc0a24faf47aa91d9","notes_dir":"/tmp/gema0-release/home/runs/fix-median-sbkak/work/.gema0","executor":{"name":"asker","kind":"command","command":"printf ''Status: blocked\\nSummary: Stuck.\\nBlockers: Which median?\\n'' > \"$GEMA0_REPORT\"","output":"text","model":null,"base_url":null,"api_key_env":null,"key_is_stored":false,"window":null,"mcp":{},"max_idle_calls":40,"pass_env":[],"writable":[],"protected":[]},"policy":{"checks":["grep -q middle stats.py"],"check_timeout":900.0,"setup":null,"carry":[],"junit":null,"hidden":null,"allow_test_changes":[],"tolerate_failing":false,"must_pass":[],"require_new_test":false,"check_network":true,"pass_env":[],"writable":[]},"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"architect":null,"auditor":null,"invariants":["No new dependencies"],"background":"Recent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-6uzk5 after 1 iteration; verified by exit code only: the checks gave no per-test results.\n- Gema0: The plan is done: 1 done.\n- fixer: Done: Fix the median. On gema0/fix-median-vvtwn after 1 iteration; verified: 1 test went from red to green, 2 pass.","in_place":false,"unconfined":null,"dirty_on":null,"project_id":"066383a11732559481fe84","plan_item_id":null,"step_by_hand":false,"notify":{"webhook":null,"command":null,"on":["done","blocked"]},"spans":[],"needs":[],"origin":null}','{"limits":{"max_iterations":30,"max_same_hash":3,"max_same_brief":6,"max_consecutive_llm_calls":6,"turn_timeout":1800.0,"check_timeout":900.0,"max_time":14400.0,"max_cost":null,"cooldown_ms":0},"head":"bcdcb12580bf2278489ede1151bc6463eaeae3ea","proof_base":"ea69b42e41454112827738ecc0a24faf47aa91d9","clock":1798266864.7894807,"phase":"blocked","action":"instruct","reason":"agent_blocked","detail":"The agent says: \"Which median?\" Answer it with `gema0 resume fix-median-sbkak --message \"...\"`.","iteration":1,"elapsed":0.1876814365386963,"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":null},"not_before":0.0,"rate_limits":0,"steps":["Fix the median"],"step":0,"baseline":{"status":"failed","proof":null,"checks":[{"command":"grep -q middle stats.py","exit_code":1,"seconds":0.012,"timed_out":false,"output":""}],"tests":{"passed":0,"failed":0,"skipped":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[]},"findings":[],"unproven":[]},"instruction":"# Task (iteration 1 of at most 30)\n\n## Goal\n\nFix the median\n\n## Invariants\n\n- No new dependencies\n\n## Background\n\nRecent work in this project, oldest first:\n- toucher: Done: Plan. On gema0/plan-6uzk5 after 1 iteration; verified by exit code only: the checks gave no per-test results.\n- Gema0: The plan is done: 1 done.\n- fixer: Done: Fix the median. On gema0/fix-median-vvtwn after 1 iteration; verified: 1 test went from red to green, 2 pass.\n\n## Where things stand\n\nBefore any change, `grep -q middle stats.py` exits with 1.\n\n### `grep -q middle stats.py` exited with 1\n\n```\n\n```\n\n## Done when\n\n- This passes: `grep -q middle stats.py`\n\n## Rules\n\n- Work only in this folder. You need not commit.\n- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, skip or weaken tests, change how they are run, or treat their inputs specially.\n- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good outcome. A false `done` is not.\n\n## Report\n\nAs your last act, save this to /tmp/gema0-release/home/runs/fix-median-sbkak/work/.gema0/20_agent_report.md\n\n```markdown\n## Status\ndone, partial or blocked (just one)\n## Summary\nWhat changed and why.\n## Blockers\nOnly when blocked: what is in the way.\n```\n","messages":[],"stale_report":"2154976:56:1798266864760275405","outcome":{"kind":"finished","message":"","cut_short":false},"report":{"status":"blocked","summary":"Stuck.","checks":"","blockers":"Which median?"},"report_problem":null,"tree":"a4341dd7d7b44480623065b9ce82d4b3e780618a","judged_tree":"a4341dd7d7b44480623065b9ce82d4b3e780618a","verdict":{"status":"failed","proof":null,"checks":[{"command":"grep -q middle stats.py","exit_code":1,"seconds":0.012,"timed_out":false,"output":""}],"tests":{"passed":0,"failed":0,"skipped":0,"fixed":[],"broken":[],"missing":[],"flaky":[],"tolerated":[],"failures":[]},"findings":[{"kind":"empty_diff","blocking":true,"path":null,"line":null,"message":"Nothing was changed.","test":null,"approvable":false,"approved":false,"change":""}],"unproven":[]},"advice":"","vetoed":false,"asked_for_test":false,"contested":[],"approved":[],"stagnation":{"trees":["a4341dd7d7b44480623065b9ce82d4b3e780618a"],"is_new_tree":false,"report_hash":null,"failures_hash":null,"brief_hash":null,"same_hash":0,"same_brief":0,"model_calls":0},"history":[{"number":1,"commit":"bcdcb12580bf2278489ede1151bc6463eaeae3ea","claim":"blocked","summary":"Stuck.","status":"failed","passed":0,"failed":0,"result":"failed: `grep -q middle stats.py` exits with 1","at":1798266864.7894807}]}',1.79826686454462122913e+09,1,NULL,NULL,0,NULL,NULL,NULL);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	CONSTRAINT pk_secrets PRIMARY KEY (name)
);
INSERT INTO "secrets" VALUES('receipts','gAAAAABrL1_mRAQFCY4FJIeOllUbZNjWrZmKatg1m6FHmrQVPXGVRma9pavkwmsw76m39H7zz4UQqLH_qq8ykGppLeWhFnmapbn-15JoPNFE_im1KI2esVS6_q1U3zIpxFBRTgojd3bw');
INSERT INTO "secrets" VALUES('agent/helper','gAAAAABrL1_m7YFtnRVsqsiYGaTBMMAE-xPSHs2gwbwr8SiHACaN3GssrdY0Ef2yaXx172ZEhImVFpVdkSiBIePdwRjugT2ybA==');
INSERT INTO "secrets" VALUES('ssh-key/066383a11710f0d37993f8','gAAAAABrL1_m1tWUGYfhXFCKTtGyf5mvEkw7neF1_VeCuhnWYksagsavqScpj0VTprCefEwGPusEdzon6uvv3-Z05LzFU4M8pSfYIhF1q9QjoPeBgRLMm_KecnuEtNCRlvPmd6KA7L3fLDPnMKq9uye3LnPn-Phsqkts7duytls6_RdeGbgwduXtDJHZMuvQKfkyIhtVGzviSUecyQqsW354x2CeGcLMhXlFL4PGZBaD3o-lgPbHf5_zOKOcjJ3l8XB3Mej5Be335r5fOgxcBCoXYZ7PAvdbAVt1mg9QH1FUuHOWHxo5GMqI1I7EMSKssAOWg_YbcRCVOgyQeuEAmHJmHdqmAO_xvP77JqHoMmhbVwJHD9A1HUZXC3MUqA5aC0TxpqVRJwS7tMdDBPbGrjaoMdax6LZ33z4VUwdYU7-ODVmM4Ef9kfCi34i_eYSjJ7CA8Cny2NSTsGWewKj9qQYBBDb6Wozapf1EgG_0N2BIu8VIUaKcbMm8lBCENOYXTudDFPmtGKLHDtggJp_aN6S9Q0nkZ7rTdtlfd3pIUMSiO72zjjJfKhIDiB_kXrnJtOYW6YegyG49AXsQ91SJIhlNcLN6SAlTwA==');
INSERT INTO "secrets" VALUES('bus/066383a1ec9c60eb919f22/key','gAAAAABrL1_0k9wMPRZ8Occ2d9uihps8oi71ZxF7othGyA8zqKe5TAYhOHNkKgr_z2Hh8v-D-Z_KSojlplJ29oqcpOZz_io6g39Iw_FuoFZk2ApMnthv1wHV_6tQRbO1sPZSG-h64hKxSrJA8c7LuQab-ESDcJYUXRhuNZO3DFTbfGLYFvj4qCs=');
INSERT INTO "secrets" VALUES('bus/066383a1ec9c60eb919f22/webhook','gAAAAABrL1_0Opf_d752aO0lZ82xRqedileEluKJMdmbrML3lRRmUwZXUOvzHDr88wHOgdRPrrBOb2Mtz27uznURusgmPCyOERUDWiBJ4uOdWob8jKmvV2sCYGsciFzSlnFAAjWzqoSsbV6ePbyJIr9ZniKJ5w-cszzfn9rqrpXnv3y9UlOu-YM=');
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	title TEXT NOT NULL, 
	project_id TEXT, 
	owner_id TEXT NOT NULL, 
	agent TEXT, 
	mode TEXT NOT NULL, 
	is_replying BOOLEAN NOT NULL, 
	holder TEXT, 
	lease_until DOUBLE, 
	abort_requested BOOLEAN, 
	memory TEXT, 
	CONSTRAINT pk_sessions PRIMARY KEY (id), 
	CONSTRAINT fk_sessions_owner_id FOREIGN KEY(owner_id) REFERENCES users (id), 
	CONSTRAINT fk_sessions_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE SET NULL
);
INSERT INTO "sessions" VALUES('066383a1b02f7ba51dc3a4',1.79826686480782032013e+09,'A dialog','066383a11732559481fe84','066383a101eb607c0821ed','helper','act',0,NULL,1.79826689481970310212e+09,0,'[{"parts":[{"content":"What is wrong with the median?","timestamp":"2026-12-26T06:34:28.588993Z","part_kind":"user-prompt"}],"timestamp":null,"instructions":null,"kind":"request","run_id":null,"conversation_id":null,"metadata":null,"state":"complete"},{"parts":[{"content":"It takes the upper value.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":1000,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":100,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":null,"timestamp":"2026-12-26T06:34:28.606359Z","request_timestamp":"2026-12-26T06:34:28.589309Z","duration":"PT0.020472S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:46259/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"timestamp":"1970-01-01T00:00:01Z","finish_reason":"stop"},"provider_response_id":"chat","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
CREATE TABLE ssh_keys (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	name TEXT NOT NULL, 
	public_key TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	has_passphrase BOOLEAN NOT NULL, 
	agents JSON NOT NULL, 
	CONSTRAINT pk_ssh_keys PRIMARY KEY (id)
);
INSERT INTO "ssh_keys" VALUES('066383a11710f0d37993f8',1.79826685477298831936e+09,'deploy','ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBQuMElmwgS370p5ZFH/rKESynDrFy4nbil6O6iayW4W','SHA256:iTZwn829HK+fXBFcIMX6HM2QTlfVkNko9pDpvrszo2I',0,'["fixer"]');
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
	planned_until DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	bus_id TEXT NOT NULL, 
	goal TEXT NOT NULL, 
	priority TEXT NOT NULL, 
	status TEXT NOT NULL, 
	advice TEXT NOT NULL, 
	request_hash TEXT NOT NULL, 
	steps JSON NOT NULL, 
	"order" JSON NOT NULL, 
	progress JSON NOT NULL, 
	base TEXT, 
	runner TEXT, 
	architect TEXT, 
	idempotency_key TEXT, 
	reason TEXT, 
	detail TEXT, 
	signed_state TEXT, 
	receipt TEXT, 
	is_open BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_tasks_project_id_idempotency_key UNIQUE (project_id, idempotency_key), 
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	FOREIGN KEY(bus_id) REFERENCES buses (id) ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES('066383a1ed68e563d2c28d',1.79826686882022857665e+09,0.0,'066383a11732559481fe84','066383a1ec9c60eb919f22','Fix the median','medium','planning','','d9e26b6ca80f318fd2d2b249bef18a0d48b2c16dd38f25af6f47192c5fb3e82b','[]','{"number": 0, "at": 0.0, "message": null, "approve": false}','null',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1);
CREATE TABLE todos (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	session_id TEXT NOT NULL, 
	content TEXT NOT NULL, 
	status TEXT NOT NULL, 
	plan_item_id TEXT, 
	CONSTRAINT pk_todos PRIMARY KEY (id), 
	CONSTRAINT fk_todos_plan_item_id FOREIGN KEY(plan_item_id) REFERENCES plan_items (id) ON DELETE SET NULL, 
	CONSTRAINT fk_todos_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "todos" VALUES('066383a1ec3a0384cb47dd',1.79826686874267768862e+09,'066383a1b02f7ba51dc3a4','Look again','pending','066383a119991bb425ee8a');
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	user_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	expires_at DOUBLE, 
	digest TEXT NOT NULL, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT fk_tokens_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE, 
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES('066383a101f74d8be078f3',1.79826685339017486569e+09,'066383a101eb607c0821ed','GEMA0_API_TOKEN','api',NULL,'8faff7469a8d2265e846be2963d9c3be91e78e0513b39c46444515f83bf7c45e');
INSERT INTO "tokens" VALUES('066383a112c17d8dd4e919',1.79826685449051952361e+09,'066383a101eb607c0821ed','link','link',1.79827045449048185344e+09,'8ea6948137c4ce6866a52d9219de93cf71808a884f1c34cd55c1587e6c036ba2');
INSERT INTO "tokens" VALUES('066383a119026ae6d548d7',1.7982668549003396034e+09,'066383a118fdddde9514a4','first','api',NULL,'1da3db84c6d59a02a21a9852ecea639f01e13575a0c17dd52af42b090693759c');
CREATE TABLE users (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	name TEXT NOT NULL, 
	login TEXT NOT NULL, 
	role TEXT NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	password_hash TEXT, 
	oidc_subject TEXT, 
	CONSTRAINT pk_users PRIMARY KEY (id), 
	CONSTRAINT uq_users_login UNIQUE (login), 
	CONSTRAINT uq_users_oidc_subject UNIQUE (oidc_subject)
);
INSERT INTO "users" VALUES('066383a101eb607c0821ed',1.79826685338712930675e+09,'admin','admin','admin',0,NULL,NULL);
INSERT INTO "users" VALUES('066383a118fdddde9514a4',1.79826685489919257162e+09,'member','member','user',0,'$argon2id$v=19$m=65536,t=3,p=4$tl1I2e78kcsWMCwETBurZA$xwxMV6s963jaIOm6zALdy4hCj2rkNUcmOGo4Wb40GRI',NULL);
CREATE TABLE webhook_deliveries (
	digest TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE work_log (
	id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	project_id TEXT NOT NULL, 
	author TEXT NOT NULL, 
	text TEXT NOT NULL, 
	run_id TEXT, 
	CONSTRAINT pk_work_log PRIMARY KEY (id), 
	CONSTRAINT fk_work_log_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "work_log" VALUES('066383a12448290bdbd18e',1.79826685563910508157e+09,'066383a11732559481fe84','toucher','Done: Plan. On gema0/plan-6uzk5 after 1 iteration; verified by exit code only: the checks gave no per-test results.','plan-6uzk5');
INSERT INTO "work_log" VALUES('066383a187b14a7f73f621',1.7982668621540813446e+09,'066383a11732559481fe84','Gema0','The plan is done: 1 done.',NULL);
INSERT INTO "work_log" VALUES('066383a1ab59041265d1bf',1.79826686449095535279e+09,'066383a11732559481fe84','fixer','Done: Fix the median. On gema0/fix-median-vvtwn after 1 iteration; verified: 1 test went from red to green, 2 pass.','fix-median-vvtwn');
INSERT INTO "work_log" VALUES('066383a1afee7886d07395',1.79826686479117560388e+09,'066383a11732559481fe84','asker','Blocked (agent_blocked): Fix the median. The agent says: "Which median?" Answer it with `gema0 resume fix-median-sbkak --message "..."`.','fix-median-sbkak');
CREATE TABLE workers (
	id TEXT NOT NULL, 
	labels JSON NOT NULL, 
	name TEXT NOT NULL, 
	version TEXT NOT NULL, 
	health TEXT NOT NULL, 
	capacity INTEGER NOT NULL, 
	running INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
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
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('fix-median-vvtwn/0/runs-4-e3b0c442','gASVLAAAAAAAAAB9lCiMBGFyZ3OUjBBmaXgtbWVkaWFuLXZ2dHdulIWUjAZrd2FyZ3OUfZR1Lg==',1798266862000);
INSERT INTO "workflow_input" VALUES('fix-median-sbkak/0/runs-4-e3b0c442','gASVLAAAAAAAAAB9lCiMBGFyZ3OUjBBmaXgtbWVkaWFuLXNia2FrlIWUjAZrd2FyZ3OUfZR1Lg==',1798266864000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('fix-median-vvtwn/0/runs-4-e3b0c442','gAROLg==',NULL,1798266864000);
INSERT INTO "workflow_output" VALUES('fix-median-sbkak/0/runs-4-e3b0c442','gAROLg==',NULL,1798266864000);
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
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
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
INSERT INTO "workflow_status" VALUES('fix-median-vvtwn/0/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066383a10fc4810b4507f1',1798266862000,1798266864000,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798266862000,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798266864000,'null',NULL,NULL,0,'gema0','9ec50a22-12c8-4e23-b6d0-f839157c296d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fix-median-sbkak/0/runs-4-e3b0c442','SUCCESS','advance',NULL,NULL,NULL,NULL,NULL,NULL,'066383a10fc4810b4507f1',1798266864000,1798266864000,'1','',NULL,NULL,1,'runs-4-e3b0c442',NULL,NULL,NULL,1798266864000,NULL,0,NULL,NULL,NULL,NULL,'py_pickle',NULL,0,0,1798266864000,'null',NULL,NULL,0,'gema0','aee40723-4e14-4802-905c-776e13a55c69',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_runs_created_at ON runs (created_at);
CREATE INDEX ix_runs_project_id_created_at ON runs (project_id, created_at);
CREATE INDEX ix_runs_notes_dir ON runs (notes_dir);
CREATE INDEX ix_runs_phase_created_at ON runs (phase, created_at);
CREATE INDEX ix_events_project_id_id ON events (project_id, id);
CREATE INDEX ix_events_run_id_id ON events (run_id, id);
CREATE INDEX ix_events_session_id_id ON events (session_id, id);
CREATE INDEX ix_pushes_run_id ON pushes (run_id);
CREATE INDEX ix_pushes_status ON pushes (status);
CREATE INDEX ix_pushes_notes_dir_id ON pushes (notes_dir, id);
CREATE INDEX ix_pushes_notes_dir_key ON pushes (notes_dir, "key");
CREATE INDEX ix_proposals_run_id ON proposals (run_id);
CREATE INDEX ix_login_attempts_source ON login_attempts (source);
CREATE INDEX ix_projects_owner_id ON projects (owner_id);
CREATE INDEX ix_projects_workspace ON projects (workspace);
CREATE INDEX ix_tokens_user_id ON tokens (user_id);
CREATE INDEX ix_members_user_id ON members (user_id);
CREATE INDEX ix_plan_items_project_id_id ON plan_items (project_id, id);
CREATE INDEX ix_sessions_is_replying ON sessions (is_replying);
CREATE INDEX ix_sessions_owner_id_id ON sessions (owner_id, id);
CREATE INDEX ix_sessions_project_id_id ON sessions (project_id, id);
CREATE INDEX ix_work_log_project_id_id ON work_log (project_id, id);
CREATE INDEX ix_messages_session_id_id ON messages (session_id, id);
CREATE INDEX ix_todos_plan_item_id ON todos (plan_item_id);
CREATE INDEX ix_todos_session_id_id ON todos (session_id, id);
CREATE INDEX ix_plan_runs_status ON plan_runs (status);
CREATE INDEX ix_plan_runs_project_id_id ON plan_runs (project_id, id);
CREATE INDEX ix_plan_attempts_plan_run_id_id ON plan_attempts (plan_run_id, id);
CREATE INDEX ix_tasks_project_id_id ON tasks (project_id, id);
CREATE INDEX ix_tasks_bus_id_is_open ON tasks (bus_id, is_open);
CREATE INDEX ix_webhook_deliveries_at ON webhook_deliveries (at);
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
INSERT INTO "sqlite_sequence" VALUES('events',66);
COMMIT;
