import accounts.models.audit
import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
import pgvector.django
import simple_history.models
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('accounts', '0001_initial'),
        ('incidents', '0001_initial'),
        ('runs', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name='Note',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('external_id', models.CharField(blank=True, max_length=255)),
                ('type_changed', models.BooleanField(default=False, help_text='A person changed its Type, so it never activates automatically.')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.team')),
            ],
        ),
        migrations.CreateModel(
            name='HistoricalNoteVersion',
            fields=[
                ('id', models.UUIDField(db_index=True, default=uuid.uuid4, editable=False)),
                ('actor_kind', models.CharField(choices=[('person', 'Person'), ('agent', 'Agent'), ('run', 'Run'), ('operator', 'Operator'), ('system', 'System')], default='system', max_length=10)),
                ('actor_run_id', models.UUIDField(null=True)),
                ('number', models.PositiveIntegerField()),
                ('status', models.CharField(choices=[('proposed', 'Proposed'), ('active', 'Active'), ('deprecated', 'Deprecated'), ('quarantined', 'Quarantined'), ('superseded', 'Superseded')], default='proposed', max_length=12)),
                ('history_id', models.AutoField(primary_key=True, serialize=False)),
                ('history_date', models.DateTimeField(db_index=True)),
                ('history_change_reason', models.TextField(null=True)),
                ('history_type', models.CharField(choices=[('+', 'Created'), ('~', 'Changed'), ('-', 'Deleted')], max_length=1)),
                ('actor_agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.agent')),
                ('actor_user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('history_user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('team', models.ForeignKey(blank=True, db_constraint=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='accounts.team')),
                ('note', models.ForeignKey(blank=True, db_constraint=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='notes.note')),
            ],
            options={
                'verbose_name': 'historical note version',
                'verbose_name_plural': 'historical note versions',
                'ordering': ('-history_date', '-history_id'),
                'get_latest_by': ('history_date', 'history_id'),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name='Evidence',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('quote', models.TextField()),
                ('url', models.TextField(blank=True, help_text='For a source outside Opslore, such as a Slack message.')),
                ('corroborates', models.BooleanField(default=False, help_text='Added by a later source that said the same.')),
                ('alert', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='incidents.alert')),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='incidents.document')),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='incidents.incident')),
                ('observation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.observation')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.team')),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='evidence', to='notes.note')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='NoteVersion',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('salt', models.CharField(default=accounts.models.audit.new_salt, editable=False, max_length=32)),
                ('number', models.PositiveIntegerField()),
                ('status', models.CharField(choices=[('proposed', 'Proposed'), ('active', 'Active'), ('deprecated', 'Deprecated'), ('quarantined', 'Quarantined'), ('superseded', 'Superseded')], default='proposed', max_length=12)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('title', models.TextField()),
                ('knowledge', models.TextField()),
                ('category', models.TextField(blank=True)),
                ('services', django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), blank=True, default=list, size=None)),
                ('environments', django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), blank=True, default=list, size=None)),
                ('alerts', django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), blank=True, default=list, size=None)),
                ('signal_check', models.JSONField(blank=True, help_text='{service, signal, direction}', null=True)),
                ('flags', django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), blank=True, default=list, editable=False, size=None)),
                ('origin', models.CharField(choices=[('ai', 'AI'), ('manual', 'Manual'), ('import', 'Import')], max_length=10)),
                ('source_label', models.TextField(blank=True, help_text='Where an imported note says that it came from.')),
                ('agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.agent')),
                ('alert', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='incidents.alert')),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='incidents.document')),
                ('incident', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='incidents.incident')),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='versions', to='notes.note')),
                ('run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='runs.run')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.team')),
            ],
        ),
        migrations.CreateModel(
            name='Recall',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('shadow', models.BooleanField(default=False)),
                ('closeness', models.FloatField(null=True)),
                ('verdict', models.CharField(blank=True, choices=[('helped', 'Helped'), ('unused', 'Unused'), ('contradicted', 'Contradicted'), ('harmful', 'Harmful')], max_length=15)),
                ('reason', models.TextField(blank=True)),
                ('reviewed_at', models.DateTimeField(null=True)),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='recalls', to='notes.note')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='recalls', to='runs.run')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.team')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='recalls', to='notes.noteversion')),
            ],
        ),
        migrations.CreateModel(
            name='ReviewRequest',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('actor_kind', models.CharField(choices=[('person', 'Person'), ('agent', 'Agent'), ('run', 'Run'), ('operator', 'Operator'), ('system', 'System')], default='system', max_length=10)),
                ('actor_run_id', models.UUIDField(null=True)),
                ('kind', models.CharField(choices=[('flagged', 'Flagged for review'), ('replaced', 'Replaces a note that was Active; not recalled until you activate it'), ('quarantined', 'Quarantined automatically'), ('quote_gone', 'Its quote has gone from the source'), ('rated_wrong', 'An investigation behind it was rated wrong')], max_length=20)),
                ('reason', models.TextField(blank=True)),
                ('resolved_at', models.DateTimeField(null=True)),
                ('actor_agent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.agent')),
                ('actor_user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('note', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='review_requests', to='notes.note')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='accounts.team')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddIndex(
            model_name='note',
            index=models.Index(fields=['team', 'external_id'], name='notes_note_team_id_24fb83_idx'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='note',
            trigger=pgtrigger.compiler.Trigger(name='keep_notes', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;", hash='6bb9e2a6751ae1c02bc6226b182e08ccfd1460d4', operation='DELETE', pgid='pgtrigger_keep_notes_5c209', table='notes_note', when='BEFORE')),
        ),
        migrations.AddIndex(
            model_name='noteversion',
            index=models.Index(fields=['team', 'status', '-created_at'], name='versions_by_status'),
        ),
        migrations.AddIndex(
            model_name='noteversion',
            index=django.contrib.postgres.indexes.HashIndex(fields=['title'], name='versions_by_title'),
        ),
        migrations.AddIndex(
            model_name='noteversion',
            index=models.Index(condition=models.Q(('status', 'superseded'), _negated=True), fields=['team', '-created_at'], name='current_versions'),
        ),
        migrations.AddConstraint(
            model_name='noteversion',
            constraint=models.UniqueConstraint(fields=('note', 'number'), name='one_version_a_number'),
        ),
        migrations.AddConstraint(
            model_name='noteversion',
            constraint=models.UniqueConstraint(condition=models.Q(('status', 'superseded'), _negated=True), fields=('note',), name='one_current_version'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='noteversion',
            trigger=pgtrigger.compiler.Trigger(name='keep_versions', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;", hash='bcb81df262f946df645883ad0388b3af3b0f7334', operation='DELETE', pgid='pgtrigger_keep_versions_ecb31', table='notes_noteversion', when='BEFORE')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='noteversion',
            trigger=pgtrigger.compiler.Trigger(name='keep_words', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (OLD."team_id" IS DISTINCT FROM (NEW."team_id") OR OLD."note_id" IS DISTINCT FROM (NEW."note_id") OR OLD."number" IS DISTINCT FROM (NEW."number") OR OLD."title" IS DISTINCT FROM (NEW."title") OR OLD."knowledge" IS DISTINCT FROM (NEW."knowledge") OR OLD."category" IS DISTINCT FROM (NEW."category") OR OLD."services" IS DISTINCT FROM (NEW."services") OR OLD."environments" IS DISTINCT FROM (NEW."environments") OR OLD."alerts" IS DISTINCT FROM (NEW."alerts") OR OLD."signal_check" IS DISTINCT FROM (NEW."signal_check") OR OLD."flags" IS DISTINCT FROM (NEW."flags") OR OLD."origin" IS DISTINCT FROM (NEW."origin") OR OLD."author_id" IS DISTINCT FROM (NEW."author_id") OR OLD."agent_id" IS DISTINCT FROM (NEW."agent_id") OR OLD."incident_id" IS DISTINCT FROM (NEW."incident_id") OR OLD."alert_id" IS DISTINCT FROM (NEW."alert_id") OR OLD."document_id" IS DISTINCT FROM (NEW."document_id") OR OLD."run_id" IS DISTINCT FROM (NEW."run_id") OR OLD."source_label" IS DISTINCT FROM (NEW."source_label"))', func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='01c56beecb932a48f168dc9fee6f32b2dfa285f1', operation='UPDATE', pgid='pgtrigger_keep_words_ae3f0', table='notes_noteversion', when='BEFORE')),
        ),
        migrations.AddConstraint(
            model_name='recall',
            constraint=models.UniqueConstraint(fields=('run', 'version', 'shadow'), name='recalled_once'),
        ),
        migrations.CreateModel(
            name='WatchedIncident',
            fields=[
            ],
            options={
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('incidents.incident',),
        ),
        migrations.CreateModel(
            name='WatchedLink',
            fields=[
            ],
            options={
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('incidents.alertlink',),
        ),
        migrations.CreateModel(
            name='WatchedVersion',
            fields=[
            ],
            options={
                'proxy': True,
                'default_permissions': (),
                'indexes': [],
                'constraints': [],
            },
            bases=('notes.noteversion',),
        ),
        migrations.CreateModel(
            name='IndexChange',
            fields=[
                ('id', models.BigAutoField(primary_key=True, serialize=False)),
                ('team_id', models.UUIDField()),
                ('note_id', models.UUIDField(null=True)),
                ('transaction', models.BigIntegerField(db_default=models.Func(output_field=models.BigIntegerField(), template='pg_current_xact_id()::text::bigint'))),
                ('created_at', models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
            options={
                'indexes': [models.Index(fields=['team_id', 'transaction'], name='changes_in_order')],
            },
        ),
        migrations.CreateModel(
            name='IndexEntry',
            fields=[
                ('note', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='notes.note')),
                ('wording', models.BinaryField()),
                ('vector', pgvector.django.halfvec.HalfVectorField(null=True)),
                ('model', models.TextField(blank=True, editable=False, help_text='Empty while there is no vector.')),
                ('team', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='accounts.team')),
                ('version', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='index_entry', to='notes.noteversion')),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='watchedincident',
            trigger=pgtrigger.compiler.Trigger(name='tell_recall', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (OLD."private" IS DISTINCT FROM (NEW."private"))', func='INSERT INTO notes_indexchange (team_id, note_id) VALUES (NEW.team_id, NULL); RETURN NULL;', hash='568636d52542ba326941ccf997ae877bdbb773a7', operation='UPDATE', pgid='pgtrigger_tell_recall_a2149', table='incidents_incident', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='watchedlink',
            trigger=pgtrigger.compiler.Trigger(name='tell_recall', sql=pgtrigger.compiler.UpsertTriggerSql(func="INSERT INTO notes_indexchange (team_id, note_id) SELECT team_id, NULL FROM incidents_incident WHERE id = coalesce(NEW.incident_id, OLD.incident_id) AND (private OR TG_OP <> 'INSERT'); RETURN NULL;", hash='1e693bb8b0b8b5f04f3dc3667c50455024e2554b', operation='INSERT OR UPDATE OR DELETE', pgid='pgtrigger_tell_recall_345e9', table='incidents_alertlink', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='watchedversion',
            trigger=pgtrigger.compiler.Trigger(name='tell_recall', sql=pgtrigger.compiler.UpsertTriggerSql(func='INSERT INTO notes_indexchange (team_id, note_id) VALUES (coalesce(NEW.team_id, OLD.team_id), coalesce(NEW.note_id, OLD.note_id)); RETURN NULL;', hash='e6444432385bb0974ae31ac97e181f6dac61ec82', operation='INSERT OR UPDATE', pgid='pgtrigger_tell_recall_3de1f', table='notes_noteversion', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='indexentry',
            trigger=pgtrigger.compiler.Trigger(name='tell_recall', sql=pgtrigger.compiler.UpsertTriggerSql(func='INSERT INTO notes_indexchange (team_id, note_id) VALUES (coalesce(NEW.team_id, OLD.team_id), coalesce(NEW.note_id, OLD.note_id)); RETURN NULL;', hash='fe4325c6f46ba399c4340e89144baf65584bbf15', operation='INSERT OR UPDATE OR DELETE', pgid='pgtrigger_tell_recall_535c0', table='notes_indexentry', when='AFTER')),
        ),
    ]
