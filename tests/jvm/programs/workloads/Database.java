package workloads;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Starts H2, creates tables, and runs a first few statements, one of which fails. */
public class Database {
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
        Statement sql = connection.createStatement()) {
      sql.execute("CREATE TABLE team(id INT PRIMARY KEY, name VARCHAR(20) UNIQUE)");
      sql.execute("CREATE TABLE score(team INT REFERENCES team, points DECIMAL(8, 2))");
      sql.execute("INSERT INTO team SELECT x, 'team ' || x FROM SYSTEM_RANGE(1, 5)");
      sql.execute("INSERT INTO score SELECT MOD(x, 5) + 1, x * 1.5 FROM SYSTEM_RANGE(1, 100)");
      try {
        sql.execute("INSERT INTO score VALUES (6, 0)");
      } catch (SQLException e) {
        System.out.println(e.getSQLState());
      }
      ResultSet rows =
          sql.executeQuery(
              "SELECT name, SUM(points) FROM team JOIN score ON team = id GROUP BY name ORDER BY"
                  + " 2");
      while (rows.next()) {
        System.out.println(rows.getString(1) + " " + rows.getBigDecimal(2));
      }
    }
  }
}
