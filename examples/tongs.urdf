<?xml version="1.0"?>
<!-- A two-finger gripper that hangs along -z and closes along x. One motor turns both arms, and the tips stay parallel. -->
<robot name="tongs">
  <link name="palm">
    <inertial>
      <origin xyz="0 0 -0.015"/>
      <mass value="0.3"/>
      <inertia ixx="6.25e-5" iyy="2.25e-4" izz="2.425e-4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 -0.015"/>
      <geometry><box size="0.09 0.04 0.03"/></geometry>
    </collision>
  </link>

  <joint name="grip" type="revolute">
    <parent link="palm"/>
    <child link="right_arm"/>
    <origin xyz="0.03 0 -0.03" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.02"/>
    <limit lower="0" upper="0.7" effort="0.6" velocity="1.5"/>
  </joint>
  <link name="right_arm">
    <inertial>
      <origin xyz="0.006 0 -0.03" rpy="0 -0.1974 0"/>
      <mass value="0.03"/>
      <inertia ixx="1.1e-5" iyy="1.05e-5" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.006 0 -0.03" rpy="0 -0.1974 0"/>
      <geometry><box size="0.01 0.018 0.064"/></geometry>
    </collision>
  </link>
  <joint name="right_tip_joint" type="continuous">
    <parent link="right_arm"/>
    <child link="right_tip"/>
    <origin xyz="0.012 0 -0.06"/>
    <axis xyz="0 1 0"/>
    <mimic joint="grip" multiplier="-1"/>
  </joint>
  <link name="right_tip">
    <inertial>
      <origin xyz="0 0 -0.019"/>
      <mass value="0.02"/>
      <inertia ixx="4.5e-6" iyy="3.6e-6" izz="1.1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 -0.019"/>
      <geometry><box size="0.008 0.024 0.046"/></geometry>
    </collision>
  </link>

  <joint name="left_knuckle" type="continuous">
    <parent link="palm"/>
    <child link="left_arm"/>
    <origin xyz="-0.03 0 -0.03" rpy="0 0 3.14159265359"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.02"/>
    <mimic joint="grip"/>
  </joint>
  <link name="left_arm">
    <inertial>
      <origin xyz="0.006 0 -0.03" rpy="0 -0.1974 0"/>
      <mass value="0.03"/>
      <inertia ixx="1.1e-5" iyy="1.05e-5" izz="1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.006 0 -0.03" rpy="0 -0.1974 0"/>
      <geometry><box size="0.01 0.018 0.064"/></geometry>
    </collision>
  </link>
  <joint name="left_tip_joint" type="continuous">
    <parent link="left_arm"/>
    <child link="left_tip"/>
    <origin xyz="0.012 0 -0.06"/>
    <axis xyz="0 1 0"/>
    <mimic joint="grip" multiplier="-1"/>
  </joint>
  <link name="left_tip">
    <inertial>
      <origin xyz="0 0 -0.019"/>
      <mass value="0.02"/>
      <inertia ixx="4.5e-6" iyy="3.6e-6" izz="1.1e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 -0.019"/>
      <geometry><box size="0.008 0.024 0.046"/></geometry>
    </collision>
  </link>
</robot>
