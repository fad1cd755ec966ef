target_sources(vivace-trace PRIVATE analysis_json.c analysis_text.c breakdown_text.c page.c)
