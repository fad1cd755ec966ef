target_sources(vivace-trace PRIVATE analysis_json.c analysis_text.c breakdown_text.c page.c)
target_sources(vivace-trace PRIVATE
  comparison_csv.c comparison_json.c comparison_junit.c comparison_markdown.c comparison_text.c)
