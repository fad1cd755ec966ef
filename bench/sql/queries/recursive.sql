WITH RECURSIVE tree(id, root) AS (
  SELECT id, id FROM slice WHERE parent_id IS NULL
  UNION ALL
  SELECT s.id, tree.root FROM tree JOIN slice AS s ON s.parent_id = tree.id
)
SELECT count(*) AS slices, count(DISTINCT root) AS roots FROM tree;
