SELECT count(*) AS pairs, sum(d.dur) AS total
FROM (SELECT id FROM slice WHERE id % 100 = 0) AS s JOIN descendant_slice(s.id) AS d;
