// Prescribed motions, and the tables from which they are read.
#include <numbers>
#include <regex>

#include "lissom/io/table/poses.hpp"
#include "scenes.hpp"
#include "support/near.hpp"

namespace lissom::testing {
namespace {

using ::testing::Contains;

constexpr double pi = std::numbers::pi;

Quaternion about(const Vec3& axis, double angle) {
  const Vec3 part = std::sin(angle / 2) * axis;
  return {std::cos(angle / 2), part.x, part.y, part.z};
}

TEST(Quaternions, AgreeWithRodriguesUpToAHalfTurn) {
  for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, -1}, normalized({1, -2, 3})}) {
    for (const double angle : {0.0, 1e-9, 1.0, 2.5, pi - 1e-9}) {
      EXPECT_TRUE(is_near(rotation_of(about(axis, angle)), rotation(axis, angle)));
      EXPECT_THAT(quaternion_of(rotation(axis, angle)),
                  ::testing::Pointwise(::testing::DoubleNear(1e-14), about(axis, angle)));
    }
  }
}

TEST(Motion, TurnsThenFollowsItsRecordThenTranslates) {
  const Motion motion{.rotation = Rotation{{0, 0, 1}, {1, 0, 0}, Expression::parse("90*t")},
                      .recorded = {{0, {0, 0, 5}, about({1, 0, 0}, pi / 2)}},
                      .translate = {Expression::parse("10*t"), 0, 0}};
  EXPECT_TRUE(is_near(motion.at(1)({2, 0, 0}), {11, 0, 6}));
  EXPECT_NEAR(motion.degrees_between(1, 3), 180, 1e-12);
}

TEST(Motion, GoesEvenlyAndTheShortWayBetweenRowsAndRestsBeyondThem) {
  const Vec3 up{0, 0, 1};
  const Motion motion{.recorded = {{1, {}, about(up, 0)}, {3, {4, 0, 0}, about(up, 1.5 * pi)}}};
  EXPECT_TRUE(is_near(motion.at(1.5).shift, {1, 0, 0}));
  EXPECT_TRUE(is_near(motion.at(1.5).rotation, rotation(up, -pi / 8)));
  EXPECT_TRUE(is_near(motion.at(0)({1, 0, 0}), {1, 0, 0}));
  EXPECT_TRUE(is_near(motion.at(9)({1, 0, 0}), {4, -1, 0}));
  EXPECT_NEAR(motion.degrees_between(0, 2), 45, 1e-12);
  EXPECT_NEAR(motion.degrees_between(2.5, 9), 22.5, 1e-12);
}

class Poses : public SceneTest {
 protected:
  std::vector<RecordedPose> read(const std::string& text, const PoseOptions& options = {}) {
    notes.clear();
    return read_poses(scratch.write("log.csv", text), options, notes);
  }

  std::string fault(const std::string& text, const PoseOptions& options = {}) {
    try {
      read(text, options);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was accepted";
  }

  /// Two rows half a second apart, the second at (1.5, -2, 3) and turned by `turn`.
  void expect_move(const std::string& text, const Mat3& turn, const PoseOptions& options = {}) {
    SCOPED_TRACE(text);
    const std::vector<RecordedPose> rows = read(text, options);
    ASSERT_EQ(rows.size(), 2);
    EXPECT_EQ(rows[0].time, 0);
    EXPECT_NEAR(rows[1].time, 0.5, 1e-9);
    EXPECT_TRUE(is_near(rows[1].position, {1.5, -2, 3}));
    EXPECT_TRUE(is_near(rotation_of(rows[1].orientation), turn, 1e-6));
  }

  /// The options of the first 'columns: {...}' that the refusal of the text advises.
  PoseOptions advised(const std::string& text, PoseOptions options = {}) {
    const std::string message = fault(text, options);
    std::smatch key;
    EXPECT_TRUE(std::regex_search(message, key, std::regex(R"('columns: \{(.*?)\}')"))) << message;
    const std::regex pair(R"((\w+): (\w+))");
    for (std::sregex_iterator at(key[1].first, key[1].second, pair); at != std::sregex_iterator(); ++at)
      options.columns[(*at)[1]] = (*at)[2];
    return options;
  }

  /// A third of a turn about (1, 1, 1), which is a quarter about x and then one about z.
  const Mat3 third{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
  Notes notes;
};

TEST_F(Poses, AreReadAsSpreadsheetsSaveThem) {
  for (const char* text :
       {"t,x,y,z\n0,0,0,0\n0.5,1.5,-2,3",
        "\xEF\xBB\xBFsep=;\r\nTime;Z;Y;X\r\n0;0;0;0\r\n0,5;3;\u22122;1,5\r\n;;;\r\n",
        "Run 7,,,\nrate,9,,\n\n\"t\", \"x\",y,z\n[s],(m),m,-\n0,0,0,0\n# wait\n\"0,5\",\"1,5\",-2,3\nend\n",
        "# made by the tracker today\n# timestamp tx ty tz\n0  0\t0 0\r0.5 15e-1 -2 +3\r",
        ",Time (ms),pos_x,posY,z_pos,note\n0,0,0,0,0,\"a, \"\"b\"\"\nc\"\n1,500,1.500,-2,3\n",
        "0\t0\t0\t0\n0,5\t1,5\t-2\t3\n"}) {
    expect_move(text, Mat3::identity());
  }
  expect_move("t;x [mm];y [mm];z [mm]\n0;0;0;0\n0,5;1.500,0;-2.000;3 000\n", Mat3::identity(),
              {.length_scale = 1e-3});
}

TEST_F(Poses, AreReadInLatin1) {
  expect_move("t,x,y,z,Yaw_deg,Roll (\xB0)\n0,0,0,0,0,0\n0.5,1.5,-2,3,90,90\n", third);
}

TEST_F(Poses, CountStampsFromTheFirstRow) {
  for (const auto& [first, second] : {std::pair("1700000000.75", "1700000001.25"),
                                      {"1700000000750", "1700000001250"},
                                      {"1700000000750000001", "1700000001250000001"},
                                      {"12:59:59.75", "13:00:00.25"},
                                      {"23:59:59.75", "00:00:00.25"},
                                      {"5231.25", "5231.75"},
                                      {"2023-12-31T23:59:59.75Z", "2024-01-01 01:00:00.25+01:00"}}) {
    expect_move(fmt::format("stamp,x,y,z\n{},0,0,0\n{},1.5,-2,3\n", first, second), Mat3::identity());
    EXPECT_THAT(notes, Contains(HasSubstr("span 0.5 s")));
  }
  expect_move("header.stamp.sec,header.stamp.nanosec,x,y,z\n7,750000000,0,0,0\n8,250000000,1.5,-2,3\n",
              Mat3::identity(), {.start = 7.75});
  expect_move("t,x,y,z\n100,0,0,0\n600,1.5,-2,3\n", Mat3::identity(), {.time_unit = "ms", .start = 100});
}

TEST_F(Poses, TakeEachKindOfOrientation) {
  expect_move("t,x,y,z,roll,pitch,yaw\n0,0,0,0,0,0,0\n0.5,1.5,-2,3,90,0,90\n", third, {.degrees = true});
  expect_move("t,x,y,z,Yaw_deg,Roll (°)\n0,0,0,0,0,0\n0.5,1.5,-2,3,90,90\n", third);
  EXPECT_THAT(notes, Contains(HasSubstr("no column for pitch")));
  expect_move("t,x,y,z,rx,ry,rz\n0,0,0,0,0,0,0\n0.5,1.5,-2,3,1.2091996,1.2091996,1.2091996\n", third);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("as rx in rad of a rotation vector")));

  const Mat3 about_z = rotation({0, 0, 1}, 2 * std::atan2(0.6, 0.8));
  const std::string rows = "0,0,0,0,0,0,0,1,9\n0.5,1.5,-2,3,0,0,0.6,0.8,9\n";
  expect_move(
      "%time,pose.position.x,pose.position.y,pose.position.z,pose.orientation.x,pose.orientation.y,"
      "pose.orientation.z,pose.orientation.w,wrench.force.x\n" +
          rows,
      about_z);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("not needed: \"wrench.force.x\"")));
  expect_move(rows, about_z,
              {.columns = {{"t", "1"},
                           {"x", "2"},
                           {"y", "3"},
                           {"z", "4"},
                           {"qx", "5"},
                           {"qy", "6"},
                           {"qz", "7"},
                           {"qw", "8"}}});
}

TEST_F(Poses, ThatAreAmbiguousOrBrokenAreRefusedWithTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"# log\n0,0,0,0,0,0,0,1\n1,0,0,0,0,0,0,1\n", "log.csv:2: without a header"},
      {"t,x,qx,qy,qz\n0,0,0,0,0\n", ":1: the quaternion lacks qw"},
      {"t,qw,qx,qy,qz\n0,1,0,0,0\n1,0,0,0,0\n", ":3: the quaternion has length 0"},
      {"t,x,pos_x\n0,0,0\n", "both column \"x\" and column \"pos_x\""},
      {"t,rot_x\n0,0\n", "an Euler angle or part of a rotation vector"},
      {"t,yaw\n0,0\n1,45\n", ":3: an angle of 45"},
      {"t,x (mm)\n0,0\n", "'length_scale: 0.001'"},
      {"t,x\n0,0\n2,1\n1,2\n", ":4: the time falls from 2 to 1"},
      {"t,x,y\n0,nan,0\n1,0,0\n", ":2: column \"x\" holds \"nan\""},
      {"t,x,y\n0,0,0\n#DIV/0!,0,0\n", ":3: column \"t\" holds \"#DIV/0!\""},
      {"t,x,y\n0,0,0\n1,0\n", ":3: column \"y\" holds nothing"},
      {"t,x\n0,0\n0,5,1,5\n", ":3: this row has 4 cells"},
      {"t;x\n0;0\n1;1,500\n", ":3: the comma in \"1,500\""},
      {"frame,x\n0,0\n", "'columns: {t: 1}'"},
      {"t,load\n0,0\n", "no heading shows a pose"},
      {"t,x\n12:00:01,0\n12:00:00,1\n", ":3: the time falls"},
      {"t,x\n2024-01-02 12:00:00,0\n2024-01-01 12:00:00,1\n", ":3: the time falls"},
      {"t,x (mm),y (ell)\n0,0,0\n", "'length_scale: 0.001'"},
      {"t,x\n", "no row has two numbers"},
      {"PK\x03\x04", "save the table as CSV"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(fault(text), HasSubstr(message));
  EXPECT_THAT(fault("t,x\n0,0\n", {.columns = {{"y", "height"}}}), HasSubstr("no column \"height\""));
}

TEST_F(Poses, ConvertEachUnitHoweverItIsGiven) {
  // The number of each in a second, a metre and a quarter turn.
  const std::tuple<const char*, double, const char*, double, const char*, double> units[]{
      {"min", 1 / 60.0, "ft", 1 / 0.3048, "Grad", 90},
      {"h", 1 / 3600.0, "mil", 1e6 / 25.4, "gon", 100},
      {"µs", 1e6, "inches", 1e3 / 25.4, "rev", 0.25},
      {"msec", 1e3, "nm", 1e9, "mrad", 500 * pi}};
  for (const auto& [time, second, length, metre, angle, quarter] : units) {
    for (const char* form :
         {"time ({0}),x (m),y ({1}),z,roll ({2}),yaw", "t [{0}],x/m,y/{1},z,roll_{2},yaw in {2}",
          "Time,X,Y,Z,Roll,Yaw\n{0},m,{1},m,[{2}],{2}"}) {
      expect_move(
          fmt::format(fmt::runtime(form), time, length, angle) +
              fmt::format("\n0,0,0,0,0,0\n{},1.5,{},3,{},{}\n", second / 2, -2 * metre, quarter, quarter),
          third);
    }
  }
}

TEST_F(Poses, WithAnUnknownUnitAreRefusedUntilAKeyGivesIt) {
  const std::tuple<const char*, const char*, PoseOptions> cases[]{
      {"t (ticks),x,y,z\n0,0,0,0\n4,1.5,-2,3\n", "'time_unit' or 'rate'", {.rate = 8}},
      {"time_jiffies,x,y,z\n0,0,0,0\n500,1.5,-2,3\n", "\"jiffies\"", {.time_unit = "ms"}},
      {"t,x,y,z\ns,ell,ell,ell\n0,0,0,0\n0.5,3,-4,6\n", "'length_scale'", {.length_scale = 0.5}},
      {"t,x_px,y_px,z_px\n0,0,0,0\n0.5,3,-4,6\n", "\"px\" in column \"x_px\"", {.length_scale = 0.5}},
      {"t,x,y,z,yaw (grad)\n0,0,0,0,0\n0.5,1.5,-2,3,360\n", "'degrees'", {.degrees = true}},
      {"t,x,y,z,roll_count\n0,0,0,0,0\n0.5,1.5,-2,3,1\n", "{roll: none}", {.columns = {{"roll", "none"}}}},
      {"t,x,y,z,pitch motor (deg)\n0,0,0,0,0\n0.5,1.5,-2,3,1\n",
       "or none",
       {.columns = {{"pitch", "none"}}}}};
  for (const auto& [text, message, options] : cases) {
    EXPECT_THAT(fault(text), HasSubstr(message));
    expect_move(text, Mat3::identity(), options);
  }
  EXPECT_THAT(fault("t,x (m),y (ell)\n0,0,0\n", {.length_scale = 1}), HasSubstr("\"ell\" in column"));
}

TEST_F(Poses, FollowAKnownHeadingAfterAnyPrefix) {
  for (const char* form :
       {"r_gripper_pos_{}", "r_hand_{}", "wrist_r_{} (m)", "force_sensor.position.{}", "leftToolPos{}",
        "p_RS_R_{} [m]", "transforms0.transform.translation.{}", "arm {} [m]", "{}_actual"}) {
    const auto heading = [&](const char* axis) { return fmt::format(fmt::runtime(form), axis); };
    expect_move(
        fmt::format("robot_time,{},{},{}\n0,0,0,0\n0.5,1.5,-2,3\n", heading("X"), heading("Y"), heading("Z")),
        Mat3::identity());
  }
}

TEST_F(Poses, LeaveWhatIsCommandedOrNoPoseAndSaySo) {
  for (const char* other :
       {"target_x", "cmd_pos_x", "x_vel", "gaze_x", "pos_error_x", "twist.linear.x", "Fx", "yaw_rate",
        "vel_rx", "torque_yaw", "cycle_time", "x_min", "Tx (Nm)", "a", "latency (ms)"}) {
    expect_move(fmt::format("{},t,x,y,z\n9,0,0,0,0\n9,0.5,1.5,-2,3\n", other), Mat3::identity());
    EXPECT_THAT(notes,
                ElementsAre(HasSubstr(fmt::format(
                    R"(read column "t" as t in s, "x" as x, "y" as y, "z" as z; not needed: "{}")", other))));
  }
  // Universal Robots' recorder, whose clock runs from the controller's start.
  std::string header = "timestamp";
  for (const char* name : {"target_TCP_pose", "actual_q", "actual_TCP_pose", "actual_TCP_speed"}) {
    for (int i = 0; i < 6; ++i) header += fmt::format(" {}_{}", name, i);
  }
  expect_move(fmt::format("{0}\n812.5 {1} {1} 0 0 0 0 0 0 {1}\n813 {1} {1} 1.5 -2 3 {2} {2} {2} {1}\n",
                          header, "1 1 1 1 1 1", 2 * pi / std::sqrt(27)),
              third);
}

TEST_F(Poses, TakeTheStampsOfRosAndOfAClockInTwoColumns) {
  for (const char* start : {"%time,field.x,field.y,field.z\n3000000000,0,0,0\n3500000000",
                            "%time,field.x,field.y,field.z\n250000000000,0,0,0\n250500000000",
                            "tv_sec,tv_usec,x,y,z\n1700000000,750000,0,0,0\n1700000001,250000",
                            "secs,nsecs,x,y,z\n41,0,0,0,0\n41,500000000",
                            "stamp.nanosec,stamp.sec,x,y,z\n750000000,7,0,0,0\n250000000,8",
                            "time_s,time_ms,x,y,z\n0,0,0,0,0\n0.5,500"}) {
    expect_move(std::string(start) + ",1.5,-2,3\n", Mat3::identity());
  }
  EXPECT_EQ(read("timestamp,x\n0.25,0\n1,1\n")[0].time, 0.25);
  EXPECT_EQ(read("t,x\n2,0\n3,1\n", {.run_end = 1})[0].time, 2);
  const std::string late = "t,x,y,z\n900.5,0,0,0\n901,1.5,-2,3\n";
  EXPECT_THAT(fault(late, {.run_end = 1}), HasSubstr("'start: 900.5'"));
  expect_move(late, Mat3::identity(), {.start = 900.5, .run_end = 1});
}

TEST_F(Poses, WhoseConventionIsOpenAreReadAsTheRefusalAdvises) {
  const Mat3 turn = rotation({0, 0, 1}, pi / 6) * rotation({0, 1, 0}, pi / 9) * rotation({1, 0, 0}, pi / 18);
  const auto [w, x, y, z] = quaternion_of(turn);
  const std::pair<const char*, std::string> cases[]{
      {"Rx (deg),Ry (deg),Rz (deg)", "10,20,30"},
      {"A [°],B [°],C [°]", "30,20,10"},
      {"W_deg,P_deg,R_deg", "10,20,30"},
      {"euler_x_deg,euler_y_deg,euler_z_deg", "10,20,30"},
      {"q1,q2,q3,q4", fmt::format("{},{},{},{}", w, x, y, z)},
      {"quat_0,quat_1,quat_2,quat_3", fmt::format("{},{},{},{}", w, x, y, z)}};
  for (const auto& [header, cells] : cases) {
    const std::string text = fmt::format("t,X,Y,Z,{0}\n0,0,0,0,{1}\n0.5,1.5,-2,3,{1}\n", header, cells);
    expect_move(text, turn, advised(text));
  }
  const std::string bare = "t,x,y,z,Rx,Ry,Rz\n0,0,0,0,0,0,0\n0.5,1.5,-2,3,10,20,30\n";
  expect_move(bare, turn, advised(bare, {.degrees = true}));
  const std::string two =
      "t,l_pos_x,l_pos_y,l_pos_z,r_pos_x,r_pos_y,r_pos_z\n0,0,0,0,0,0,0\n0.5,1.5,-2,3,9,9,9\n";
  expect_move(two, Mat3::identity(), advised(two));
  expect_move("t,x,y,z,a,b,c\n0,0,0,0,1,1,1\n0.5,1.5,-2,3,1,1,1\n", Mat3::identity(),
              {.columns = {{"roll", "none"}}});
  expect_move("t,x,y,z,q1,q2,q3,q4,q5\n0,0,0,0,1,1,1,1,1\n0.5,1.5,-2,3,1,1,1,1,1\n", Mat3::identity());
}

TEST_F(Poses, AreReadAsTrackersExportThem) {
  const std::string motive =
      "Format Version,1.23,Capture Frame Rate,2,Export Frame Rate,2,Capture Start Frame,0,Total Frames in "
      "Take,2,Total Exported Frames,2,Length Units,Millimeters\n\n,Name,Cup,Cup,Cup,Cup,Cup,Cup,Cup\n"
      ",ID,1,1,1,1,1,1,1\n,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position\n"
      "Frame,Time (Seconds),X,Y,Z,W,X,Y,Z\n0,0,0,0,0,1,0,0,0\n1,0.5,0.5,0.5,0.5,0.5,1500,-2000,3000\n";
  EXPECT_THAT(fault(motive), HasSubstr("'length_scale: 0.001'"));
  expect_move(motive, third, {.length_scale = 1e-3});

  const std::string vicon =
      "Objects\n100\n,,Global Angle Cup:Cup\nFrame,Sub Frame,RX,RY,RZ,TX,TY,TZ\n,,rad,rad,rad,mm,mm,mm\n"
      "1,0,0,0,0,0,0,0\n51,0,1.2091996,1.2091996,1.2091996,1500,-2000,3000\n";
  EXPECT_THAT(fault(vicon), HasSubstr("'rate'"));
  expect_move(vicon, third, advised(vicon, {.length_scale = 1e-3, .rate = 100, .start = 1}));
  expect_move(
      "# timestamp tx ty tz qx qy qz qw\n1305031098.25 0 0 0 0 0 0 1\n1305031098.75 1.5 -2 3 .5 .5 .5 .5\n",
      third);
}

TEST_F(Poses, KeepTheLastRowOfATime) {
  expect_move("t,x,y,z\n0,0,0,0\n0.5,9,9,9\n0.5,1.5,-2,3\n", Mat3::identity());
  EXPECT_THAT(notes, Contains(HasSubstr("dropped 1 row")));
}

TEST_F(Poses, MoveAColliderOutrightOrFromWhereItIsPlaced) {
  scratch.write("log.csv", "t,x,y,z,roll,pitch,yaw (deg)\n0,7,7,7,0,0,30\n0.08,7,7,8,0,0,120\n");
  Texts changes{"contact={colliders: [{kind: capsule, from: [4, 0, 0], to: [6, 0, 0], radius: 0.1}]}",
                "contact.colliders.0.motion.path=log.csv"};
  const Scene outright = load(beam, changes);
  EXPECT_TRUE(
      is_near(outright.model.contact.colliders[0].pose_at(0.08)({2, 0, 0}), {6, 7 + std::sqrt(3), 8}));
  EXPECT_THAT(outright.notes, Contains(HasSubstr("the record ends at t = 0.08 and the run at 0.1")));

  changes.emplace_back("contact.colliders.0.motion.relative=true");
  const Collider rod = load(beam, changes).model.contact.colliders[0];
  for (const double share : {0.0, 0.3713, 1.0}) {
    const Vec3 end{5 + std::cos(share * pi / 2), std::sin(share * pi / 2), share};
    EXPECT_TRUE(is_near(rod.pose_at(0.08 * share)(rod.end), end, 5 * 3e-6));
  }
  changes.emplace_back("contact.colliders.0.motion.translate=[1/t, 0, 0]");
  EXPECT_THAT(refusal(beam, changes), HasSubstr("'1/t' is not finite at t = 0"));
}

}  // namespace
}  // namespace lissom::testing
