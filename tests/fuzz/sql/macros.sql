CREATE PERFETTO MACRO twice(x Expr) RETURNS Expr AS ($x + $x);
CREATE OR REPLACE PERFETTO MACRO top(t TableOrSubquery, c ColumnName) RETURNS TableOrSubquery AS
(SELECT * FROM $t ORDER BY twice!($c) DESC LIMIT 1_0);
SELECT cast_int!(twice!(twice!(-dur))) FROM top!((SELECT * FROM slice), ts);
INCLUDE PERFETTO MODULE time.*;
SELECT missing!(1);
