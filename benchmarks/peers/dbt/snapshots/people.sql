{% snapshot people %}
{{ config(unique_key="employee_id", strategy="check", check_cols=["email", "team", "cell"], hard_deletes="invalidate") }}
select * from read_csv('{{ env_var("PEER_FOLDER") }}/export.csv')
{% endsnapshot %}
